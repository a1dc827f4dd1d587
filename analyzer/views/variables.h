/* Says which variable a sample accessed, fast enough to be asked of every sample. */
#pragma once

#include "analyzer/naming/namer.h"

enum variable_style {
    VARIABLE_EXACT, /* such as "slots[3].hits" */
    /* In few enough ways to serve as a label: "slots[].hits", or else the kind of memory. An
     * uncertain access has none. */
    VARIABLE_LABEL
};

struct variables *variables_new(struct namer *namer, enum variable_style style);
void variables_free(struct variables *variables);

/* NULL if there is none. It lasts as the namer does, and equal labels are one pointer. */
const char *variables_name(struct variables *variables, const struct event *event);
