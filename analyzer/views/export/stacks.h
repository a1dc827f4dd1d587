/* Adds up one event's samples by thread, call stack and variable, as they go by. */
#pragma once

#include "analyzer/naming/namer.h"

struct call_path {
    uint64_t location;
    const struct stack *callers; /* may be NULL */
};

enum stack_part { PART_THREAD, PART_PATH, PART_VARIABLE, PART_COUNT };

/* There can be millions, so it is small. */
struct stack_total {
    uint32_t parts[PART_COUNT]; /* indices into the profile's threads, `paths` and `variables` */
    uint32_t samples;
    uint64_t weight;
};

struct stacks {
    const struct profile *profile;
    struct namer *namer;
    GArray *totals;            /* struct stack_total */
    GPtrArray *paths;          /* struct call_path */
    GPtrArray *variables;      /* their names; the first is NULL */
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

/* Orders the totals by one part, and keeps the order of those that agree in it. No sample can be
 * added afterwards. */
void stacks_sort(struct stacks *stacks, enum stack_part part);

/* Whether the weights are nanoseconds, and not counts of events. */
bool stacks_are_time(const struct stacks *stacks);

/* The file name of the thread's program, or "" if that is unknown. */
const char *program_of(const struct thread *thread);
