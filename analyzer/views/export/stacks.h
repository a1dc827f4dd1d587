/* Adds up one event's samples by thread, call stack and variable, as they go by. */
#pragma once

#include "analyzer/naming/namer.h"

struct stack_total {
    const struct thread *thread;
    uint64_t location;
    const struct stack *callers; /* may be NULL */
    const char *variable;        /* may be NULL */
    uint64_t samples, weight;
};

struct stacks {
    const struct profile *profile;
    struct namer *namer;
    GPtrArray *totals;         /* in order of their first samples */
    GPtrArray *taken, *others; /* the names of the events that were added up, and of the rest */
    uint64_t samples, weight, first_time, last_time;
};

/* Takes the events whose names match `glob`. Without one, that is the agent's clock, or the first
 * event in a perf.data. */
struct stacks *stacks_new(const struct profile *profile, struct namer *namer, const char *glob,
                          bool with_variables);
void stacks_free(struct stacks *stacks);
typedef struct stacks Stacks;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stacks, stacks_free)

/* A sink, whose context is the stacks. */
void stacks_add(void *context, const struct event *event);

/* Whether the weights are nanoseconds, and not counts of events. */
bool stacks_are_time(const struct stacks *stacks);

/* The file name of the thread's program, or "" if that is unknown. */
const char *program_of(const struct thread *thread);
