/* Finds the threads that started without the pthread_create() hook, and sees them end. */
#pragma once

#include "linesman/basics.h"

#include <limits.h>

#define MOST_TIDS (1 << 22) /* the kernel's PID_MAX_LIMIT */

struct census {
    uint64_t next_time;
    uint8_t known[MOST_TIDS / CHAR_BIT];
    bool overflowed; /* there are more threads than slots */
    unsigned stranger_count;
    int strangers[64]; /* unknown at the last count, but perhaps only starting or ending */
};

/* Returns false if the collector is the only thread left. */
bool census_take(struct census *census, uint64_t now);
