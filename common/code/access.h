/* Works out which memory access an interrupted thread was making, from its code and registers. */
#pragma once

#include "common/code/function.h"

struct access {
    uint64_t instruction;
    uint64_t address; /* 0 if the registers no longer tell */
    uint16_t size;
    uint16_t flags; /* enum access_flags */
};

/* A thread that stalls on memory is interrupted just after the access, or a few instructions
 * later. Anything but the one certain predecessor is marked ACCESS_CANDIDATE. */
bool access_before_interrupt(const struct function *function, uint64_t pc,
                             const struct registers *registers, struct access *access);

#define MOST_AHEAD 4

/* Some processors take an interrupt only between blocks, so a sample at the start of one may be
 * owed to any access in it. Gives the first few as candidates, and returns their number. */
unsigned accesses_ahead(const struct function *function, uint64_t pc,
                        const struct registers *registers, struct access ahead[MOST_AHEAD]);

/* The access that tripped a watchpoint on `word`. Where the exact bytes are unknown it gives the
 * whole word and ACCESS_IMPRECISE. `function` may be NULL. */
struct access access_at_watchpoint(const struct function *function, uint64_t pc,
                                   const struct registers *registers, uint64_t word);

/* The access that the instruction at `pc` is about to make. */
bool access_at_breakpoint(const struct function *function, uint64_t pc,
                          const struct registers *registers, struct access *access);
