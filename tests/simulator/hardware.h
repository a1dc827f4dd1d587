/* The figures that tell one simulated machine from another. Times are in nanoseconds. */
#pragma once

#include <glib.h>

#define MOST_CPUS 256

struct hardware {
    unsigned cpus;
    unsigned hogs; /* busy threads of other programs */
    double slice, switch_time, wake_time;
    double transfer_time;
    double call_time;   /* to open, arm or close an event of another thread */
    double sample_time; /* that a clock sample takes from its thread */
    double trap_times[MOST_CPUS];
    double stamp_part; /* how far into a trap its hit is timestamped */
};

struct hardware hardware_draw(GRand *random, unsigned cpus);
