/* Turns what is in the rings into records, and tells the planner. This follows
 * agent/collector/samples.c and agent/watch/feedback.c. */
#pragma once

#include "tests/simulator/agent.h"

/* Returns how many entries there were. */
unsigned draining_read_rings(struct agent *agent);
