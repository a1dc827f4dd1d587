/* Which threads are sampled. This follows agent/threads/roster.c. */
#pragma once

#include "tests/simulator/agent.h"

void rings_admit_threads(struct agent *agent);
void rings_attach_busy_threads(struct agent *agent, uint64_t now);
void rings_adjust_clocks(struct agent *agent);

/* Since the thread's previous clock sample, as far as its ring shows. */
bool rings_was_only_preempted(struct agent *agent, unsigned slot, struct switches switches);
