/* Divides the time that each thread lost among the threads that may have caused it. No sample says
 * which thread took a line away, so this is derived, and not measured. */
#pragma once

#include "analyzer/findings/report.h"

struct matrix {
    GArray *threads; /* struct named_thread, in the profile's order */
    unsigned others; /* how many cheaper threads share one more row and column */
    unsigned size;
    double *times; /* [loser * size + rival] */
};

/* Takes struct contention. */
struct matrix *matrix_new(struct namer *namer, const GPtrArray *contentions);
void matrix_free(struct matrix *matrix);
