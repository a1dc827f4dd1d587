#pragma once

#include <stdint.h>

/* The nanoseconds that one watchpoint hit costs the calling thread, or a negative errno. */
int64_t watchpoint_measure_cost(void);
