/* A round watches one line, or one instruction, from a few threads at once. The kernel stops each
 * breakpoint after some hits, so a round has a bounded cost. */
#pragma once

#include "common/perf/events.h"
#include "common/sharing/byte_set.h"
#include "common/sharing/overlap.h"
#include "linesman/format.h"

#define ROUND_THREADS 8
#define MOST_ROUND_HITS 320
/* An overlap test must outlast the arming of the other thread. If threads wait for CPUs, it must
 * outlast a time slice of up to 4 ms, although a trap that makes no hit is quicker. */
#define OVERLAP_TIME (1 * MILLISECOND)
#define PREEMPTION_TIME (7 * MILLISECOND)

enum round_kind {
    ROUND_SEARCH,  /* who else uses this line? */
    ROUND_MEASURE, /* how often does each of its users come, and to which bytes? */
    /* Do two of them use it at once, or in turn? Their hits last long enough for one to be
     * preempted among them. If they come to the line seldom, their instructions are watched. */
    ROUND_OVERLAP,
    ROUND_PATHS,       /* which way do they come? It has no part in the verdict */
    ROUND_ADDRESSES,   /* which addresses does an instruction use, that overwrites its own? */
    ROUND_SHORT_LIVED, /* are threads at one line, where lines are left too soon to be watched? */
};

struct breakpoint {
    enum breakpoint_kind kind;
    uint64_t address;
    unsigned limit; /* of hits */
};

struct hit {
    enum breakpoint_kind kind;
    uint64_t watched;              /* the word or the instruction */
    uint64_t instruction, address; /* of the access; either may be 0 */
    uint64_t resume;               /* where the thread goes on */
    uint64_t time, ran;
    uint16_t cpu, size;
    bool write, waited;
};

struct watcher {
    uint64_t role;
    /* If not 0, a breakpoint is on the instruction that follows an access. Its hit comes one trap
     * after the access's, and so times a trap on that very core. */
    uint64_t resume;
    /* They are to be armed in this order, which ends with the words that it is known to use. */
    struct breakpoint breakpoints[MOST_WATCHPOINTS];
    unsigned breakpoint_count;
    unsigned slot;
    bool is_user; /* it was known to use the line */

    /* Whoever runs the round keeps these up to date. */
    bool ended;
    bool asleep; /* neither running nor waiting for a CPU */
    bool ready;  /* to run, at the start of an overlap test */
    bool short_of_cpus;
    uint32_t pinned_cpu; /* as in struct watch_record, like the next two */
    uint64_t queued, blocked;
    uint64_t ran; /* its CPU time since the start */

    /* What its hits have shown. */
    unsigned hits, repeats; /* at the address of the one before */
    uint8_t word_hits[MOST_WORDS];
    uint64_t trap_time;
    uint64_t first_ran;
    struct hit last;
    /* These four leave out what comes after it has used up the hits of one word. */
    uint64_t busy_instruction, busy_resume;
    byte_set bytes, busiest_bytes;
    bool wrote, spent;
    bool last_timed; /* a trap has been timed from its last hit */
};

struct round {
    enum round_kind kind;
    uint64_t address; /* of the line, or of the instruction */
    uint64_t line_size;
    uint64_t weight;     /* the sampled time that earned it */
    uint64_t number;     /* the same in all the processes that take part */
    uint64_t start_time; /* 0 until it is armed */
    /* How long to sleep between opening and starting it. The collector's tick holds up one thread,
     * which can put threads that work in step out of step. */
    uint64_t delay;
    uint64_t patience; /* how long it may last */
    unsigned hit_limit;
    unsigned stride; /* in an overlap test, the accesses that make one hit; otherwise 0 */
    uint64_t tested_instruction; /* in an overlap test, the site that it answers for */
    bool joint;                  /* other processes watch the line too */
    word_set words;              /* that the other processes are to search */
    unsigned watcher_count, hit_count, polls;
    struct watcher watchers[ROUND_THREADS];
    struct overlap_hit hits[MOST_ROUND_HITS]; /* in order of time */
};

/* Returns false if the hit only served to time a trap, and is not to be recorded. */
bool round_note_hit(struct round *round, struct watcher *watcher, const struct hit *hit);

/* Whether a thread has shown what it does, by a hit or by running long enough without one. */
static inline bool watcher_was_exposed(const struct watcher *watcher) {
    return watcher->hits || watcher->ran >= LEAST_EXPOSURE;
}

/* Takes what a thread has done with some stretch of time: run, wait for a CPU, or else block. */
void watcher_note_waiting(struct watcher *watcher, uint64_t elapsed, uint64_t ran, uint64_t queued);

word_set watcher_words(const struct round *round, const struct watcher *watcher);

/* Whether the watcher's `asleep` is to be brought up to date before the next call, which takes
 * time. */
bool round_asks_if_asleep(const struct round *round, const struct watcher *watcher, uint64_t now);
/* A round lasts longer than planned while its threads are waiting for a CPU. */
bool round_is_over(struct round *round, uint64_t now);

/* Returns false if the watcher's part is not to be recorded. The object is left for the caller. */
bool round_describe(const struct round *round, const struct watcher *watcher, uint64_t now,
                    struct watch_record *record);
