/* What the threads were doing to one line during a short time. */
#pragma once

#include "analyzer/evidence/lines.h"

#define OBSERVED_THREADS 64
#define OBSERVED_USES 512

enum sharing { SHARING_NONE, SHARING_FALSE, SHARING_TRUE, SHARING_KINDS };

/* One thread's reading, or writing, of the same bytes. */
struct use {
    byte_set bytes;
    byte_set met; /* bytes that other threads were caught using at the very same moment */
    uint64_t instruction;
    uint64_t start, end; /* the times between which it was seen */
    double rate;         /* accesses a second, at the most */
    double intensity;    /* how often it is, beside the other uses */
    unsigned thread;     /* an index into the observation's threads */
    uint16_t flags;
    uint16_t only_cpu; /* 1 more than the CPU of all its hardware samples, or 0 */

    bool blind; /* another thread was on the line then, where its hits could not be seen */

    /* Filled in by judge(). */
    enum sharing verdict;
    double transfer_rate; /* how often a second the line must change hands for it */

    bool involved[SHARING_KINDS]; /* as the one that pays, or as the other party */
};

struct observed_thread {
    const struct thread *thread;
    word_set words; /* those on which an access would have been seen */
    uint64_t
        together; /* a bit for each thread that used the line at the same time on another CPU */
};

struct observation {
    uint64_t time;
    bool watched;       /* from watchpoints, not from samples */
    unsigned sightings; /* how many independent ones it is worth */
    GArray *threads, *uses;
};

struct observation observation_new(uint64_t time, bool watched);
void observation_clear(gpointer observation);

/* These return the thread's index, or -1. */
int observation_find_thread(const struct observation *observation, const struct thread *thread);
int observation_add_thread(struct observation *observation, const struct thread *thread,
                           word_set words);
void observation_set_together(struct observation *observation, unsigned a, unsigned b);
/* Merges it with a like one. */
void observation_add_use(struct observation *observation, struct use added);

static inline struct observed_thread *thread_of_use(const struct observation *observation,
                                                    const struct use *use) {
    return &g_array_index(observation->threads, struct observed_thread, use->thread);
}

static inline bool uses_coincide(const struct observation *observation, const struct use *a,
                                 const struct use *b) {
    return (thread_of_use(observation, a)->together >> b->thread & 1) && a->start <= b->end &&
           b->start <= a->end;
}
