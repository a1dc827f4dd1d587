/* Keeps a profile's events for analysis, in bounded memory.
 *
 * Beyond the bound it keeps a random half, quarter and so on of the samples, with their weights
 * raised to match, which is the same as having sampled more slowly. Hits only make sense in whole
 * rounds, so they are kept for a like part of the time. */
#pragma once

#include "analyzer/model/profile.h"

/* Of samples, and of hits. */
#define MOST_KEPT 400000

/* The function of a sink, whose context is the profile. */
void store_event(void *profile, const struct event *event);
static inline struct sink store_sink(struct profile *profile) {
    return (struct sink){store_event, profile, true};
}
/* Sorts the events and the watches, and settles the profile's measure. */
void store_finish(struct profile *profile);
