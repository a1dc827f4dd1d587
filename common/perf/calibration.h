#pragma once

#include <stdint.h>

/* The nanoseconds that one watchpoint hit costs the calling thread, or a negative errno. */
int64_t watchpoint_measure_cost(void);

/* The nanoseconds that a clock sample takes from the calling thread, or 0 if it cannot be measured.
 */
uint64_t clock_measure_cost(void);
