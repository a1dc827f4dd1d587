/* What a site shows over all its lines, where each alone shows too little. It fills in:
 *
 * - `overlaps`: in tests with execute breakpoints, its thread and another were in their loops at
 *   once, on the same kind of object.
 * - `samples_meet`: clock samples that two CPUs take at nearly one moment are on one line more
 *   often than taking turns allows. This works for lines that are gone in 100 microseconds.
 * - `samples_interleave`: threads are sampled on one line just before and just after they are
 *   preempted, and another thread is sampled there in between.
 * - `splits_lines`: two threads are sampled in the same region, one writes, and each keeps to its
 *   own offsets in the lines. That is how false sharing looks, but is no proof. */
#pragma once

#include "analyzer/evidence/lines.h"

void site_patterns_find(const struct profile *profile, const struct lines *lines,
                        struct sites *sites);

/* Whether the clock samples show that two touches' threads keep to different offsets. */
bool touches_keep_apart(const struct sites *sites, const struct touch *a, const struct touch *b);
