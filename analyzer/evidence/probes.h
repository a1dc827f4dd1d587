/* What execute breakpoints add to samples and watchpoints.
 *
 * They give the addresses that an instruction overwrites. And they reach lines that are gone before
 * a watchpoint can be set: several threads' hits at one moment serve as a round on whatever line
 * they are at. */
#pragma once

#include "analyzer/model/profile.h"

struct probes;

struct probes *probes_new(const struct profile *profile);
void probes_free(struct probes *probes);

/* The rounds that breakpoint hits amount to, as struct watch, and whether an event is a hit of one.
 */
const GArray *probes_watches(const struct probes *probes);
bool probes_is_hit(const struct probes *probes, const struct event *event);

/* Each of these returns a breakpoint hit of the same instruction, or else the event.
 * Call them in order of time. */

/* Lends a sample the addresses that its instruction was seen to use, each in turn. */
const struct event *probes_lend_address(struct probes *probes, const struct event *sample);
/* Finds which bytes of its word a watchpoint hit touched, if the breakpoint hits agree on that. */
const struct event *probes_refine_hit(struct probes *probes, const struct event *hit);
