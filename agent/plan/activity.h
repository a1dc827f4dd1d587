/* Which threads are at work, what code each runs, and how long one may wait for a CPU. */
#pragma once

#include "agent/maps/host_threads.h"

#define MOST_ROLES 63 /* the last bit is search.h's */

struct active_thread {
    uint32_t id; /* 0 while the slot has no thread that can be watched */
    /* Threads that spend most time in the same function have one role, and stand for each other.
     * This is its bit, or 0 before the thread's first sample. */
    uint64_t role;
    uint64_t last_seen, sampled_time;
    uint64_t last_line, last_instruction; /* of its latest sampled access */
    bool in_round, short_of_cpus;
    struct counted_function {
        uint64_t start;
        uint32_t size, samples;
    } functions[4]; /* the most sampled first */
};

struct activity {
    unsigned end;     /* slots from this one on have never been used */
    unsigned active;  /* as of the last tick */
    uint64_t turn;    /* how long it takes for all of those to have had a CPU */
    uint64_t horizon; /* a thread or line that was not sampled for this long is idle */
    uint64_t last_tick;
    double sampled_time, elapsed_time; /* both fade, so that their ratio is the CPUs now in use */
    uint64_t role_functions[MOST_ROLES];
    struct active_thread threads[MOST_THREADS]; /* by slot */
};

/* Call it for every slot before a tick's samples. `id` is 0 if there is no thread to watch. */
void activity_set_thread(struct activity *activity, unsigned slot, uint32_t id, uint64_t now);
/* `function` is where the sampled function starts, or 0. */
void activity_note_sample(struct activity *activity, unsigned slot, uint64_t time, uint64_t weight,
                          uint64_t function, uint32_t function_size);
/* Call it after a tick's samples. */
void activity_tick(struct activity *activity, uint64_t now, uint64_t period);

/* Stands for a thread in a small set. Beyond 64 threads, several share a bit. */
static inline uint64_t slot_bit(unsigned slot) {
    return UINT64_C(1) << slot % 64;
}

static inline bool activity_is_recent(const struct activity *activity, uint64_t time) {
    return time + activity->horizon >= activity->last_tick;
}

/* Whether a thread is at work, and could join a round. */
static inline bool activity_is_free(const struct activity *activity, unsigned slot) {
    const struct active_thread *thread = &activity->threads[slot % MOST_THREADS];
    return slot < activity->end && thread->id && !thread->in_round &&
           activity_is_recent(activity, thread->last_seen);
}
