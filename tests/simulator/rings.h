/* Which threads are sampled. This follows agent/threads/roster.c. */
#pragma once

#include "tests/simulator/agent.h"

void rings_admit_threads(struct agent *agent);
void rings_attach_busy_threads(struct agent *agent, uint64_t now);
void rings_set_periods(struct agent *agent);
