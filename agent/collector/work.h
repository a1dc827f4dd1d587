/* What the collector does at each tick: drain, decode, write, and arm the next watchpoints. */
#pragma once

#include "agent/process/subject.h"

struct work;

struct work *work_create(struct subject *subject);
void work_destroy(struct work *work);

/* Returns the time of the next tick, or 0 after the last, when everything has been written. */
uint64_t work_tick(struct work *work, bool last);

/* Starts sampling new threads between ticks. Returns false if further ones must wait for a tick. */
bool work_admit_threads(struct work *work);

/* Whether the work ended because the host has no threads left. */
bool work_is_orphaned(const struct work *work);
