/* Turns a line's charged touches into named accesses. */
#pragma once

#include "analyzer/findings/report.h"

/* It is a reference-counted box. */
struct reported_line *reported_line_new(struct namer *namer, const struct contention *contention);
void reported_line_release(gpointer line);
void reported_line_find_paths(struct namer *namer, struct reported_line *line);
