/* Tries what the agent needs before relying on it. The process must have a single thread.
 * All explain a failure. */
#pragma once

#include "common/perf/refusal.h"
#include "common/perf/ring.h"
#include "common/settings/settings.h"

/* Whether the agent's system calls exist, and can be made without being killed for it, as under
 * systemd's SystemCallFilter=. Under a seccomp filter, a child tries them. */
bool system_calls_work(char explanation[EXPLANATION_SIZE]);

/* Likewise, for the calls that create a recording, and for prctl(). */
bool file_calls_work(char explanation[EXPLANATION_SIZE]);

/* Samples the calling thread into a ring that nobody empties, and so only until it is full. No
 * descriptor stays open. */
bool ring_start_alone(struct ring *ring, uint64_t period, char explanation[EXPLANATION_SIZE]);

/* Tries both. */
bool sampling_works(char explanation[EXPLANATION_SIZE]);

/* Whether the hardware works, if the settings ask for some by name. */
bool named_source_works(const struct settings *settings, char explanation[EXPLANATION_SIZE]);
