/* A simulated program. Each thread goes round a loop of a few accesses and some other work. Times
 * are in nanoseconds. */
#pragma once

#include "linesman/format.h"

#include <glib.h>

#define MOST_PROGRAM_THREADS 2000
#define MOST_LOOP_ACCESSES 4

#define CODE_START UINT64_C(0x400000)
#define FUNCTION_SIZE 256
#define INSTRUCTION_SIZE 4

/* Each is one heap block. Only the first ever holds false sharing. */
enum block { BLOCK_PLANTED = 1, BLOCK_SHARED, BLOCK_PRIVATE, BLOCK_COLD, BLOCK_END };
#define BLOCK_SIZE (UINT64_C(1) << 32)

static inline uint64_t block_start(enum block block) {
    return block * BLOCK_SIZE;
}

enum operation {
    OPERATION_LOAD,
    OPERATION_STORE, /* it waits in the store buffer, so no sample lands on it */
    OPERATION_UPDATE,
    OPERATION_ATOMIC,
    OPERATION_LOCK, /* an exchange, and a loop's first access. The lock is held until the unlock */
    OPERATION_UNLOCK,
};

struct loop_access {
    enum operation operation;
    uint64_t address;
    unsigned size;
    unsigned elements; /* it picks one of these at random */
    uint64_t spacing;  /* between them, in whole lines */
    double time;       /* that it takes while no other CPU wants the line */
    uint64_t instruction;
    uint16_t flags;
};

struct loop {
    uint64_t function;
    double work;
    bool has_atomic;
    unsigned access_count;
    struct loop_access accesses[MOST_LOOP_ACCESSES];
};

/* The second is for the time outside the program's phase, or for spinning until a turn comes. */
enum { LOOP_MAIN, LOOP_OTHER, LOOP_KINDS };

struct program_thread {
    struct loop loops[LOOP_KINDS];
    uint32_t pinned_cpu; /* 1 more than the CPU, or 0 */
    double burst, sleep; /* the means, if it blocks now and then */
};

/* The first `threads` threads pass buffers round a ring. With one buffer, they take turns. */
struct turns {
    unsigned threads, buffers;
    uint64_t buffer_size;
    double length;
    bool spinning;
};

struct program {
    unsigned thread_count;
    struct program_thread *threads;
    struct turns turns;
    double phase_start, phase_end; /* as parts of the run */
};

struct program *program_new(unsigned thread_count);
void program_free(struct program *program);

/* Functions are numbered from 0. */
struct loop *program_set_loop(struct program *program, unsigned thread, unsigned kind,
                              unsigned function, double work);
struct loop_access *loop_add_access(struct loop *loop, enum operation operation, uint64_t address,
                                    unsigned size);

/* Its instructions that write, whichever threads come to them. */
unsigned program_count_stores(const struct program *program, uint64_t function);

static inline bool operation_is_store(enum operation operation) {
    return operation == OPERATION_STORE || operation == OPERATION_UNLOCK;
}
