/* One cause can be spread over more lines than can be watched. The watched ones were drawn by cost,
 * so they stand for the rest that the same instruction touches in the same kind of object. */
#pragma once

#include "analyzer/verdict/contention.h"

struct spread;

struct spread *spread_new(const struct lines *lines, GArray *contentions);
void spread_free(struct spread *spread);

/* Samples without an address were dealt out evenly among their instruction's addresses, but a
 * contended one takes longer than the others. This moves time to it. */
void spread_reweigh_borrowed(struct spread *spread, struct contention *contention);

/* One sighting proves little, unless the same instruction shares other lines in the same way. */
bool spread_bears_out(struct spread *spread, const struct contention *contention);

/* The time likely lost on unwatched lines, given the contended lines of one finding. */
double spread_estimate(struct spread *spread, GPtrArray *contentions);
