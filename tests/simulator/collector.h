/* Records a simulated program. This follows the ticks of agent/collector/work.c. */
#pragma once

#include "tests/simulator/machine.h"
#include "tests/simulator/recording.h"

/* Runs the machine for that long, and returns the totals that it recorded. */
struct status_record collector_record(struct machine *machine, uint64_t duration,
                                      struct recording *recording, bool all_rings, bool verbose);
