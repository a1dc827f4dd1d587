/* How much of what could disturb a line has been watched. A plain store can slow a line's users
 * without ever being sampled, so only watching shows that there is none. */
#pragma once

#include "analyzer/evidence/evidence.h"
#include "analyzer/verdict/ownership.h"

struct coverage {
    /* Of the pairs of a word and a role among the other busy threads, those that were watched for
     * long enough while the line was in use. */
    double share;
    bool gone; /* it was watched, and not even its user came back */
};

struct coverage_finder;

struct coverage_finder *coverage_finder_new(const struct evidence *evidence);
void coverage_finder_free(struct coverage_finder *finder);

struct coverage coverage_of(struct coverage_finder *finder, const struct line *line,
                            GArray *observations, const struct ownership *ownership);

/* Whether the samples show all that could disturb a line that they show only one thread on. That is
 * so if the threads keep to small functions in which every store is sampled often. */
bool coverage_needs_no_watching(const struct coverage_finder *finder, const struct line *line,
                                const struct touch *touch);
