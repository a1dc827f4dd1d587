/* What was observed of a program, whatever the source. Readers fill it; nothing else changes it. */
#pragma once

#include "linesman/format.h"

#include <glib.h>

/* In a profile, the module in a code location (see format.h) indexes `modules`. */
struct module {
    char *path;
    char *build_id; /* in hexadecimal; empty if it has none */
    uint64_t file_size, modified;
    bool runtime; /* a language runtime or an allocator, which acts on the user's behalf */
};

struct stack {
    unsigned depth;
    uint64_t frames[]; /* locations of return addresses, innermost first */
};

struct process {
    uint32_t space; /* names its private memory */
    uint64_t pid, parent_pid, start_time;
    char *executable;
    char *first_name; /* what its threads are called unless they are given names */
    struct status_record status;
};

struct thread {
    uint32_t index;
    const struct process *process;
    uint64_t tid, creator_tid;
    char *name;
    uint64_t entry; /* location of its start routine, or 0 */
    uint64_t start_time, end_time, cpu_time;
    bool sampled;
};

struct object {
    enum object_kind kind;
    uint64_t start, size;
    /* OBJECT_MODULE: where `start` is in the module's file. OBJECT_STACK: where its function is, if
     * it is one frame. */
    uint64_t location;
    uint64_t frame_pointer;         /* OBJECT_STACK */
    bool aligned;                   /* OBJECT_HEAP */
    const struct stack *allocation; /* OBJECT_HEAP; may be NULL */
    const struct thread *thread;    /* OBJECT_STACK; may be NULL */
    uint32_t space;                 /* OBJECT_SHARED: names the file or segment */
    uint64_t file_offset;           /* OBJECT_SHARED */
    const char *path;               /* OBJECT_SHARED */
};

/* A sample of any origin. The fields are those of struct sample_record. */
struct event {
    uint64_t time, location, instruction, address;
    const struct thread *thread;
    const struct object *object; /* may be NULL */
    const struct stack *callers; /* may be NULL */
    uint32_t weight, stack_offset;
    uint16_t cpu, size, flags;
    uint8_t origin;
    bool undecoded;
    int16_t word; /* ORIGIN_WATCH: the watched word's distance from `address` */
};

/* The same memory has the same place in every process that maps it. */
struct place {
    uint32_t space;
    uint64_t offset;
};

struct watch {
    const struct thread *thread;
    struct place line;
    uint64_t round, time, duration;
    uint32_t hit_limit;
    word_set words; /* counted from `line` */
};

enum profile_source {
    SOURCE_OF_ACCESSES,
    /* Events have only a location, and weights in any unit. It is after the instruction, or at it.
     */
    SOURCE_OF_INSTRUCTIONS,
    SOURCE_OF_EXACT_INSTRUCTIONS,
};

struct profile {
    char *path, *program;
    enum profile_source source;
    uint64_t wall_time, machine, boot;
    struct costs_record costs;   /* all 0 if they were not measured */
    uint64_t line_size;          /* the span of the words that were watched together */
    bool full;                   /* the size cap was reached */
    char *problems[PROBLEM_END]; /* explanations; NULL where there was none */
    GPtrArray *damage;           /* a sentence for each file that could not be read whole */

    GPtrArray *modules; /* the first is NULL, for code outside any module */
    GPtrArray *processes, *threads, *objects;
    GHashTable *stacks;
    GArray *events, *watches; /* in order of time */
    GStringChunk *strings;
};

struct profile *profile_new(const char *path);
void profile_free(struct profile *profile);

/* Returns its index, or 0 if there are too many. Its strings must be the profile's own. */
guint profile_add_module(struct profile *profile, struct module module);

/* Equal stacks are one pointer. */
const struct stack *profile_intern_stack(struct profile *profile, const uint64_t *frames,
                                         unsigned depth);

/* How build ids are kept. */
char *hexadecimal(struct bytes bytes);

void profile_sort(struct profile *profile);
void watches_sort(GArray *watches);

static inline struct place place_of(const struct thread *thread, const struct object *object,
                                    uint64_t address) {
    if (object && object->kind == OBJECT_SHARED)
        return (struct place){object->space, address - object->start + object->file_offset};
    return (struct place){thread->process->space, address};
}

static inline struct place line_of(const struct event *event, uint64_t line_size) {
    struct place place = place_of(event->thread, event->object, event->address);
    place.offset -= place.offset % line_size;
    return place;
}
