/* How fast loops go, given which of them run at once.
 *
 * Accesses to a line come in random order. A read misses if another CPU has written since this
 * thread's last access, and a write misses if another has come at all. A miss takes one transfer,
 * and waits for those ahead of it, as in mean value analysis of a closed queue. */
#pragma once

#include "tests/simulator/program.h"

struct pace {
    double period;                      /* of one pass through the loop */
    double times[MOST_LOOP_ACCESSES];   /* for which each access holds up its thread */
    double waits[MOST_LOOP_ACCESSES];   /* for the line, including what the store buffer hides */
    unsigned lines[MOST_LOOP_ACCESSES]; /* indexes of their traffic */
};

struct runner {
    unsigned thread, loop;
    double presence; /* the part of the time for which it runs */
};

struct coherence {
    const struct program *program;
    double transfer_time;
    struct pace (*paces)[LOOP_KINDS]; /* by thread */
    struct traffic *traffic;          /* by line, or by set of lines that are picked at random */
};

struct coherence *coherence_new(const struct program *program, double transfer_time);
void coherence_free(struct coherence *coherence);

/* Sets the runners' paces. */
void coherence_solve(struct coherence *coherence, const struct runner *runners, unsigned count);

/* The share of a thread's time that it would save in the padded twin. */
static inline double coherence_saving(const struct coherence *actual,
                                      const struct coherence *padded, unsigned thread,
                                      unsigned loop) {
    return 1 - padded->paces[thread][loop].period / actual->paces[thread][loop].period;
}

/* The share of all CPU time that padding would save, with a CPU for every thread. */
double coherence_cost_on_enough_cpus(const struct program *actual, const struct program *padded,
                                     double transfer_time);
