/* The recording format. docs/format.md is its specification.
 *
 * A record is its numbers followed by its byte strings, in the order declared here. Fields and
 * types may be added at the end of their lists; nothing is ever removed, reordered or reused. */
#pragma once

#include "linesman/basics.h"

#define FORMAT_VERSION 1
#define FORMAT_MAGIC UINT64_C(0x6e6d6c) /* "lmn" */
#define FRAME_MAX_SIZE (64 * KIB)       /* before compression */

#define MANIFEST_FILE "recording.zst"
#define COSTS_FILE "costs.zst"
#define USAGE_FILE "usage"
#define FULL_FILE "full"
#define WRITE_FAILED_FILE "write-failed"
#define BOARD_FILE "board"
#define PROGRAMS_DIRECTORY "programs"
#define PROCESS_DIRECTORY_PREFIX "process-"
#define USER_DIRECTORY_PREFIX "user-"
#define PROCESS_FILE "process.zst"
#define THREAD_MAP_FILE "threads.zst"
#define ADDRESS_MAP_FILE "addresses.zst"
#define THREAD_FILE_PREFIX "thread-"

#define STACK_MAX_FRAMES 16
#define MOST_BRANCHES 64
#define THREAD_NAME_SIZE 16

/* A code location is a module id and an address in that module's ELF file. Module 0 stands for
 * code outside any module, and goes with the address in the process. */
#define LOCATION_ADDRESS_BITS 48

static inline uint64_t location_make(uint64_t module, uint64_t address) {
    return module << LOCATION_ADDRESS_BITS | (address & ((1ULL << LOCATION_ADDRESS_BITS) - 1));
}

static inline uint64_t location_module(uint64_t location) {
    return location >> LOCATION_ADDRESS_BITS;
}

static inline uint64_t location_address(uint64_t location) {
    return location & ((1ULL << LOCATION_ADDRESS_BITS) - 1);
}

struct bytes {
    const void *data;
    uint64_t size;
};

enum record_type {
    RECORD_FRAME = 1,
    RECORD_MANIFEST,
    RECORD_PROBLEM,
    RECORD_PROCESS,
    RECORD_STATUS,
    RECORD_THREAD,
    RECORD_MODULE,
    RECORD_STACK,
    RECORD_OBJECT,
    RECORD_SAMPLE,
    RECORD_WATCH,
    RECORD_COSTS,
    RECORD_SOURCE,
    RECORD_CPU,
    RECORD_COUNTER,
    RECORD_BUSY_SITE,
    RECORD_TYPE_END,
};

/* Opens every frame, so that each can be read without the others. */
struct frame_record {
    uint64_t magic, version;
    uint64_t thread; /* whose stream this is, or 0 */
};

struct manifest_record {
    uint64_t wall_time; /* nanoseconds since 1970 */
    uint64_t machine;   /* ELF e_machine */
    uint64_t boot;      /* a hash of the boot id */
    struct bytes program, writer_version;
};

enum problem {
    PROBLEM_NONE,
    PROBLEM_SAMPLING_REFUSED,
    PROBLEM_STATIC_EXECUTABLE,
    PROBLEM_WATCHPOINTS_REFUSED,
    PROBLEM_NO_UNWINDER,
    PROBLEM_MEMORY_UNREADABLE,
    PROBLEM_WRITE_FAILED,
    PROBLEM_SET_ID_EXECUTABLE,
    PROBLEM_HEAP_UNSEEN,
    PROBLEM_NOT_STARTED,
    PROBLEM_COUNTERS_REFUSED,
    PROBLEM_ONLY_FIRST_SAMPLES,
    PROBLEM_HARDWARE_REFUSED,
    PROBLEM_LIMIT_REACHED, /* of threads, modules or mappings */
    PROBLEM_ENDED_IN_DELAY,
    PROBLEM_END,
};

struct problem_record {
    uint64_t problem;
    struct bytes explanation; /* the cause and the remedy, as seen on the recording machine */
};

struct process_record {
    uint64_t pid, parent_pid;
    uint64_t start_time; /* with pid, identifies the process image */
    uint64_t line_size;  /* the span of the words that are watched together */
    struct bytes executable;
    struct bytes first_name; /* the name that threads inherit */
};

enum process_state {
    PROCESS_RECORDING, /* the last state of a process that still runs, was killed or called exec */
    PROCESS_ENDED,
    PROCESS_DURATION_REACHED,
    PROCESS_SIZE_CAP_REACHED,
    PROCESS_SANDBOXED,
};

/* Totals so far; the latest one counts. */
struct status_record {
    uint64_t time, state;
    uint64_t cpu_time;       /* of the program's threads, user and kernel */
    uint64_t collector_time; /* CPU time of the agent's own thread */
    uint64_t lost_samples;
    uint64_t trap_time;           /* what one watchpoint hit costs on this machine, or 0 */
    uint64_t written;             /* records in the threads' streams */
    uint64_t sample_time;         /* what one clock sample costs its thread, or 0 */
    uint64_t hook_time;           /* of the clock samples that fell in the agent's code */
    uint64_t brief_children_time; /* CPU time of those with shared memory that went unsampled */
};

/* Written again whenever something changes; the latest one counts. */
struct thread_record {
    uint64_t id, tid, creator; /* ids count from 1 in each process; 0 is unknown */
    uint64_t start_time, end_time;
    uint64_t entry; /* location of the start routine */
    uint64_t sampled;
    uint64_t cpu_time;                /* as last seen */
    uint64_t function, function_size; /* the location of the one that it is sampled in most */
    uint64_t function_stores; /* 1 more than that function's store instructions; 0 if unknown */
    uint64_t missed_time;     /* its CPU time without a ring, after it had lost one */
    struct bytes name;
};

struct module_record {
    uint64_t id, start, size;
    uint64_t bias;                /* address in the process minus address in the file */
    uint64_t file_size, modified; /* identify a file that has no build id */
    struct bytes build_id, path;
};

struct stack_record {
    uint64_t id;
    struct bytes frames; /* 64-bit little-endian locations of return addresses, innermost first */
};

enum object_kind {
    OBJECT_MODULE = 1, /* owner is a module id */
    OBJECT_HEAP,       /* owner is the id of the allocating stack, or 0 if it was not tracked */
    OBJECT_STACK,      /* owner is a thread id */
    OBJECT_SHARED,
};

struct object_record {
    uint64_t id, kind, start, size, owner;
    uint64_t device, inode, file_offset; /* OBJECT_SHARED */
    /* If not 0, the OBJECT_STACK is one frame, from its stack pointer to its caller's. */
    uint64_t location, frame_pointer;
    uint64_t aligned;  /* OBJECT_HEAP: allocated with an alignment of a line or more */
    struct bytes path; /* OBJECT_SHARED */
};

/* An allocation site that has blocks which were not tracked. They are all of the size's class, and
 * have the stack's first frames. With neither stack nor size, it stands for unknown sites. */
#define BUSY_SITE_FRAMES 2
struct busy_site_record {
    uint64_t stack, size; /* of one of its blocks */
};

enum sample_origin {
    ORIGIN_CLOCK,  /* stands for `weight` nanoseconds of CPU time */
    ORIGIN_WATCH,  /* a data watchpoint hit */
    ORIGIN_PROBE,  /* an execute breakpoint hit, which reveals an overwritten address */
    ORIGIN_MEMORY, /* a hardware sample, which stands for `weight` events */
    ORIGIN_EVENT,  /* a sample of some other event, likewise */
    ORIGIN_TOTALS, /* only the counters, read once more as the thread or the recording ends */
    ORIGIN_END,
};

enum access_flags {
    ACCESS_READ = 1,
    ACCESS_WRITE = 2,
    ACCESS_EXCHANGE = 4,     /* a swap or compare-and-swap, which is how locks are taken */
    ACCESS_CANDIDATE = 8,    /* near the sampled instruction; counts only if a watchpoint agrees */
    ACCESS_IMPRECISE = 16,   /* only some of the stated bytes were touched */
    ACCESS_NEAR_ATOMIC = 32, /* its function has an atomic read-modify-write */
    ACCESS_UNDECODED = 64,   /* the code has no unwind tables, so nothing is known */
    ACCESS_ATOMIC = 128,     /* an atomic read-modify-write */
    /* Since its previous clock sample the thread was preempted, and did not block or yield. */
    ACCESS_AFTER_PREEMPTION = 256,
    ACCESS_CONSTANT =
        512, /* a read of what no thread can write: code, constants or the vDSO's data */
};

/* Functions use some bytes below the stack pointer too. */
#define STACK_OFFSET_BIAS 256

struct sample_record {
    uint64_t time, origin, cpu, weight;
    uint64_t location;    /* where the thread was */
    uint64_t flags;       /* 0 if no access is known */
    uint64_t instruction; /* location of the accessing instruction */
    uint64_t address;     /* 0 if unknown */
    uint64_t size;        /* 0 if unknown */
    uint64_t object;
    uint64_t callers; /* a stack id */
    uint64_t word;    /* ORIGIN_WATCH: the address that was watched */
    /* On the thread's own stack: the distance from its stack pointer, plus STACK_OFFSET_BIAS. */
    uint64_t stack_offset;
    uint64_t data_source, latency; /* ORIGIN_MEMORY: union perf_mem_data_src, and cycles */
    uint64_t join,
        route; /* ORIGIN_WATCH: locations of a join, and of the way into it that was seen */
    /* In a hit: the thread's CPU time since the breakpoint was armed, and in an overlap test
     * whether it has blocked or yielded since then. */
    uint64_t ran, waited;
    /* These hold 64-bit words. Branches are newest first: two locations and the kernel's flags.
     * Counters are the changes since the thread's previous sample: the time enabled, the time
     * running, and then pairs of an id and a change. */
    struct bytes branches, counters;
};

/* One thread's part in a round of watching one line. Without a line or words the round is of
 * execute breakpoints, and unless it has a stride one record stands for all its threads. */
struct watch_record {
    uint64_t time, duration;
    uint64_t round; /* the same in all the processes that take part */
    uint64_t line;
    uint64_t object;    /* the shared mapping that holds the line, or 0 */
    uint64_t words;     /* bit n stands for bytes 8n to 8n+7 */
    uint64_t hit_limit; /* a word is no longer watched after this many hits */
    uint64_t ran;       /* the thread's CPU time in the round, and at least 1; 0 if unknown */
    uint64_t trap_time; /* as timed in this thread and round, during its first hits; or 0 */
    uint64_t stride;    /* in an overlap test, the accesses that make one hit; otherwise 0 */
    uint64_t ready;     /* it could run when that test began */
    /* The rest are given only for a thread with hits. */
    uint64_t pinned_cpu; /* 1 more than the one CPU that the program confined it to, or 0 */
    /* Since its last record with these: its time waiting for a CPU, and for anything else. */
    uint64_t queued, blocked;
    uint64_t short_of_cpus;
};

/* What two threads do, each to words of its own. */
enum pattern {
    PATTERN_ATOMIC,
    PATTERN_ATOMIC_TWO_LINES,
    PATTERN_ATOMIC_SCATTERED,
    PATTERN_PLAIN,
    PATTERN_PLAIN_TWO_LINES,
    PATTERN_PLAIN_SCATTERED,
    PATTERN_FLAG, /* an exchange, then a plain store */
    PATTERN_LOCK, /* a load, an exchange, and a plain update */
    PATTERN_LOAD, /* beside the other thread's atomic */
    PATTERN_COUNT,
};

/* In picoseconds. */
struct costs_record {
    uint64_t handover; /* from a write until the other CPU has seen it */
    struct pattern_cost {
        uint64_t alone, shared; /* one step, with the words on lines of their own and together */
    } patterns[PATTERN_COUNT];
};

enum source { SOURCE_AUTO, SOURCE_CLOCK, SOURCE_PEBS, SOURCE_IBS, SOURCE_SPE, SOURCE_END };

/* What samples memory accesses, beside the clock. */
struct source_record {
    uint64_t source;
    struct bytes reason;
};

/* A core or a cache goes by the lowest of the CPUs that share it. */
struct cpu_record {
    uint64_t cpu, core, package, node;
    uint64_t cache, cache_size, line_size; /* of the last level */
};

struct counter_record {
    uint64_t id;
    uint64_t scale; /* the bits of a double */
    struct bytes name, unit;
};

struct record {
    enum record_type type;
    union {
        struct frame_record frame;
        struct manifest_record manifest;
        struct problem_record problem;
        struct process_record process;
        struct status_record status;
        struct thread_record thread;
        struct module_record module;
        struct stack_record stack;
        struct object_record object;
        struct sample_record sample;
        struct watch_record watch;
        struct costs_record costs;
        struct source_record source;
        struct cpu_record cpu;
        struct counter_record counter;
        struct busy_site_record busy_site;
    };
};
