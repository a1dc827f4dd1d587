/* Gathers the contended lines that have one cause. Both kinds of sharing on a line, or of a
 * variable, go into one group, so that a report tells one story about each. */
#pragma once

#include "analyzer/findings/report.h"

struct group {
    /* By kind, and in step: struct contention, and the struct reported_line of each. */
    GPtrArray *contentions[SHARING_KINDS], *lines[SHARING_KINDS];
};

/* Returns an array of struct group. */
GArray *groups_find(struct namer *namer, const struct verdicts *verdicts);
