/* Which threads get a ring, and which kind of clock. The simulator follows these too. */
#pragma once

#include "linesman/basics.h"

/* Locked memory is scarce, so beyond this many rings a thread must first show that it is busy. */
#define EAGER_RINGS 96
#define MOST_RINGS 2048
#define WAKE_UPS_PER_TICK 16
#define POLLS_PER_TICK 256
#define BUSY_CPU_TIME (1 * MILLISECOND)
#define IDLE_AFTER (50 * MILLISECOND)
#define MOST_EVICTIONS 10
/* See `crowd` in roster.h. */
#define CROWD_PER_CPU 6
#define MOST_SWITCHES_PER_TICK 512
