#pragma once

#include <stdint.h>

/* The nanoseconds that one watchpoint hit costs the calling thread, or a negative errno. */
int64_t watchpoint_measure_cost(void);

/* How many the calling thread can have at once, up to MOST_WATCHPOINTS. */
unsigned watchpoint_count(void);

/* The nanoseconds that a clock sample takes from the calling thread, or 0 if it cannot be measured.
 */
uint64_t clock_measure_cost(void);
