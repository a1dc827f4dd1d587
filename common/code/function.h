/* A function's machine code, with what it takes to step backwards through it.
 * Instructions cannot be decoded backwards, so the whole function is scanned from its start. */
#pragma once

#include "common/arch/arch.h"

struct edge {
    uint32_t from, to; /* offsets of a direct branch or jump, and of its target */
};

struct function {
    uint64_t start, end;
    const uint8_t *code;
    uint8_t *marks;     /* one for each byte of code, and one more */
    struct edge *edges; /* room for function_most_edges() */
    uint32_t edge_count;
    bool has_atomic;
    const struct architecture *architecture;
    bool has_pages; /* any MOVE_PAGE */
};

static inline size_t function_most_edges(size_t code_size) {
    return code_size / 2;
}

/* Fills in the marks and edges. */
void function_scan(struct function *function);

bool function_has_instruction(const struct function *function, uint64_t address);
/* Fails unless an instruction starts at `address`. */
bool function_decode(const struct function *function, uint64_t address,
                     struct instruction *instruction);

/* The instruction that lies just before `address`, or 0. */
uint64_t function_preceding(const struct function *function, uint64_t address);

bool function_is_branch_target(const struct function *function, uint64_t address);

/* The instruction that falls through to `address`, or 0. */
uint64_t function_falls_from(const struct function *function, uint64_t address);

/* The instruction most likely to have run just before `address`, or 0. `certain` says whether it
 * is the only one that leads there. */
uint64_t function_predecessor(const struct function *function, uint64_t address, bool *certain);

/* How many of its instructions write to memory, apart from pushes and calls. */
unsigned function_count_stores(const struct function *function);
