/* Says which variable a sample accessed, in few enough ways to serve as a label. */
#pragma once

#include "analyzer/naming/namer.h"

struct variables *variables_new(struct namer *namer);
void variables_free(struct variables *variables);

/* Such as "slots[].hits", or NULL. Equal names are one pointer, which lasts as the namer does. */
const char *variables_name(struct variables *variables, const struct event *event);
