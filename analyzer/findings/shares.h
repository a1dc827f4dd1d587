/* Adds up what some contended lines cost, and says how sure that is. */
#pragma once

#include "analyzer/findings/report.h"

/* `contentions` are of one kind. */
struct cost cost_total(const struct report *report, const GPtrArray *contentions);

/* Whether it has enough samples, and that share of its processes' time or a larger one of some
 * thread's. */
bool cost_is_significant(const struct report *report, const struct cost *cost, double least_share);
