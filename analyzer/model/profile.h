/* What was observed of a program, whatever the source. Readers fill it; nothing else changes it. */
#pragma once

#include "analyzer/model/event.h"

#include <glib.h>

/* In a profile, the module in a code location (see format.h) indexes `modules`. */
struct module {
    const char *path;
    const char *file;     /* where it is to be found on this machine; NULL if it is no file */
    const char *root;     /* the directory that `file` is a copy under, or NULL */
    const char *build_id; /* in hexadecimal; empty if it has none */
    uint64_t file_size, modified;
    bool runtime; /* a language runtime or an allocator, which acts on the user's behalf */
};

struct stack {
    unsigned depth;
    uint64_t frames[]; /* locations of return addresses, innermost first */
};

struct process {
    uint32_t space; /* names its private memory */
    unsigned input; /* counts from 1 if several were merged */
    uint64_t boot;  /* tells machines apart */
    uint64_t pid, parent_pid, start_time;
    const char *executable;
    const char *first_name; /* what its threads are called unless they are given names */
    struct status_record status;
    GArray *busy_sites; /* struct busy_site */
};

/* An allocation site that has untracked blocks. */
struct busy_site {
    const struct stack *stack, *first_frame; /* what all its blocks have in common; may be NULL */
    uint64_t size;                           /* of one of them */
};

struct thread {
    uint32_t index;
    const struct process *process;
    uint64_t tid, creator_tid;
    const char *name;
    uint64_t entry; /* location of its start routine, or 0 */
    uint64_t function,
        function_size;        /* the location of the one that it was sampled in most, or 0 */
    uint64_t function_stores; /* as in struct thread_record */
    uint64_t start_time, end_time, cpu_time, missed_time;
    bool sampled;
};

struct object {
    enum object_kind kind;
    uint64_t start, size;
    /* OBJECT_MODULE: where `start` is in the module's file. OBJECT_STACK: where its function is, if
     * it is one frame. */
    uint64_t location;
    uint64_t frame_pointer; /* OBJECT_STACK */
    bool aligned;           /* OBJECT_HEAP */
    bool inferred; /* OBJECT_HEAP: it was not tracked, and its allocation is only the likeliest */
    const struct stack *allocation; /* OBJECT_HEAP; may be NULL */
    const struct thread *thread;    /* OBJECT_STACK; may be NULL */
    uint32_t space;                 /* OBJECT_SHARED: names the file or segment */
    uint64_t file_offset;           /* OBJECT_SHARED */
    const char *path;               /* OBJECT_SHARED */
};

/* Where a recording holds copies of its modules, under their own paths, and where separate debug
 * information lies under such a directory. */
#define SYMBOLS_DIRECTORY "symbols"
#define DEBUG_DIRECTORY "/usr/lib/debug"

/* The paths of the kernel's code, and of the shared object that stands for all of its memory. */
#define KERNEL_MODULE "[kernel.kallsyms]"
#define KERNEL_MEMORY "[kernel]"

/* The same memory has the same place in every process that maps it. */
struct place {
    uint32_t space;
    uint64_t offset;
};

/* See struct watch_record. */
struct watch {
    const struct thread *thread;
    struct place line;
    uint64_t round, time, duration;
    uint64_t ran, queued, blocked;
    uint32_t hit_limit, trap_time, stride;
    word_set words; /* counted from `line` */
    uint16_t pinned_cpu;
    bool ready, short_of_cpus;
};

/* What the events' weights are. */
enum measure {
    MEASURE_TIME,    /* nanoseconds of CPU time */
    MEASURE_LATENCY, /* in proportion to the cycles that the sampled operations took */
    MEASURE_EVENTS,  /* counts of some event, whose samples have only a location */
};

/* See store.h. */
struct thinning {
    unsigned halvings, kept, room;
};

struct profile {
    const char *path, *program;
    const char *symfs; /* a directory that holds the modules under their own paths, or NULL */
    GPtrArray *inputs; /* their paths, if several were merged; `path` is then the first */
    bool from_perf;
    bool in_parts; /* a perf.data that is a directory */
    enum source source;
    const char *source_reason, *event_names; /* may be NULL */

    uint64_t wall_time, machine, boot;
    uint64_t processor;        /* MIDR_EL1, in a perf.data from AArch64 */
    struct costs_record costs; /* all 0 if they were not measured */
    uint64_t line_size;        /* the span of the words that were watched together */
    bool full;                 /* the size cap was reached */
    bool write_failed;
    uint64_t lost_samples, throttlings;
    const char *problems[PROBLEM_END]; /* explanations; NULL where there was none */
    GPtrArray *damage;                 /* a sentence for each file that could not be read whole */

    GHashTable *cpus;     /* struct cpu_record by number, for those that are described */
    GArray *memory_nodes; /* uint16_t: for each block of physical memory, its node plus 1 */
    uint64_t memory_block_size;

    GPtrArray *modules; /* the first is NULL, for code outside any module */
    GPtrArray *processes, *threads, *objects;
    GHashTable *stacks, *shared_spaces, *counters, *module_indices;
    uint32_t space_count;
    GArray *watches;
    GStringChunk *strings;

    /* Only where the events were stored. */
    GArray *events;              /* in order of time, and so are the watches then */
    uint64_t counts[ORIGIN_END]; /* before any thinning */
    struct thinning samples, hits;
    enum measure measure;
};

struct profile *profile_new(const char *path);
void profile_free(struct profile *profile);
typedef struct profile Profile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* As far as the first NUL. Equal texts give one pointer. */
const char *profile_keep_text(struct profile *profile, struct bytes text);
/* Returns its index, or 0 if there are too many. Equal modules get one index. Its strings must be
 * the profile's own. */
guint profile_add_module(struct profile *profile, struct module module);
/* These fill in the space and the index. */
struct process *profile_add_process(struct profile *profile, struct process process);
struct thread *profile_add_thread(struct profile *profile, struct thread thread);
const struct object *profile_add_shared_object(struct profile *profile,
                                               const struct object_record *record,
                                               const char *path);
/* Its strings must come from profile_keep_text(). */
const struct counter *profile_intern_counter(struct profile *profile, struct counter counter);
void profile_add_cpu(struct profile *profile, const struct cpu_record *cpu);
/* Equal stacks are one pointer. */
const struct stack *profile_intern_stack(struct profile *profile, const uint64_t *frames,
                                         unsigned depth);

/* Two lower-case digits for each byte, as in a build id. */
char *hexadecimal(struct bytes bytes);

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
