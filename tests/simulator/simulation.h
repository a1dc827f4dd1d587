/* Tests verdicts on machines that we do not have. A simulated program runs on simulated hardware,
 * the real planner chooses what to watch, and the real analysis judges the records. A scenario, a
 * number of CPUs and a seed decide everything.
 *
 *     scenarios, program         threads as loops of a few accesses
 *     hardware, coherence        what transfers, traps and calls cost, and so what padding saves
 *     machine, scheduler, traps  time slices, clock samples and breakpoints
 *     collector, rings,          the parts of the agent that make system calls, which must be kept
 *     draining, watching         in step with the real ones
 *     recording                  the analysis
 *
 * Threads advance at mean rates, and single accesses exist only where they trip a breakpoint. A
 * trapped thread makes no progress, and keeps its turn or its lock.
 *
 * Limits:
 * - One process, whose threads all last the whole run. No stacks, freed memory, hardware samples or
 *   call paths. Locked memory and descriptors never run out.
 * - Every address is decoded, and a sample never skids onto another access.
 * - All CPUs are equally far apart. Only a store's wait is hidden behind other work.
 * - A trapped thread still counts as contending for its line.
 * - A spinlock excludes only watched threads, and otherwise costs what its line does.
 * - Turns last 5 us or more, and the store that passes one on trips no watchpoint. */
#pragma once

#include "tests/simulator/recording.h"
#include "tests/simulator/scenarios.h"

/* A bug that costs this share of the CPU time, here or on enough CPUs, must be found. */
#define COSTLY_SHARE 0.05

struct trial {
    const struct scenario *scenario;
    unsigned cpus, seed;
    unsigned threads; /* 0 leaves it to the seed */
    bool all_rings; /* every thread is sampled from the start, to tell the roster's faults apart */
    bool verbose;
};

struct result {
    unsigned threads;
    double cost, cost_on_enough_cpus; /* the share of CPU time that padding would save */
    double overhead;                  /* the agent's time, over the program's */
    struct diagnosis verdict;
    bool costly, false_alarm;
};

struct result simulate(struct trial trial);
