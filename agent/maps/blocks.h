/* Which tracked heap block or thread stack an address belonged to a moment ago.
 *
 * The hooks keep a bounded table, without locks and outside the heap. The collector looks an
 * address up some milliseconds after it was sampled, when the block may be gone, so entries say
 * when their blocks came and went, and stay until their room is needed. */
#pragma once

#include "agent/maps/call_stacks.h"

/* An owner is the id of the allocating stack, or this bit and the slot of a stack's thread. */
#define OWNER_IS_THREAD (1U << STACK_ID_BITS)

#define BLOCK_FILTER_SIZE (128 * KIB)

struct block {
    uint64_t start, size, since;
    uint32_t owner;
    bool aligned; /* allocated with the alignment of a line or more */
    bool spare;   /* one of very many from its site */
};

/* Counts the live blocks by their starts. Neighbours have neighbouring counts, for the cache. */
extern atomic_uchar block_filter[BLOCK_FILTER_SIZE] HIDDEN;

static inline atomic_uchar *block_filter_at(uint64_t start) {
    return &block_filter[(uint32_t)(start >> 4 ^ start >> 16) % BLOCK_FILTER_SIZE];
}

static inline bool blocks_may_start_at(uint64_t start) {
    return UNLIKELY(atomic_load_explicit(block_filter_at(start), memory_order_relaxed));
}

bool blocks_init(void);

/* If the same block was freed at `unbroken_since` or later, its life goes on. Fails if there is no
 * room. */
bool blocks_add(const struct block *block, uint64_t unbroken_since);

/* Call it before the memory is released. Fails if no block starts there. `removed` may be NULL. */
bool blocks_remove(uint64_t start, struct block *removed);

/* Fails unless exactly one block held the address at that time. That block is no longer spare. */
bool blocks_find(uint64_t address, uint64_t time, struct block *block);

unsigned blocks_count_live(void);

/* Ends the lives of the heap blocks that came before a time. */
void blocks_drop(bool only_spares, uint64_t before);
