/* Which heap block or thread stack an address belonged to a moment ago.
 *
 * The hooks keep a shadow entry for each block, without locks and outside the heap. The collector
 * looks an address up some milliseconds after it was sampled, when the block may be gone, so
 * entries also say in which of the collector's ticks (epochs) the block came and went. */
#pragma once

#include "agent/heap/shadow.h"

/* An owner is the id of the allocating stack, or this bit and the slot of a stack's thread. */
#define OWNER_IS_THREAD (1U << STACK_ID_BITS)

/* Joins an owner: the block was allocated with the alignment of a line or more. */
#define OWNER_ALIGNS (OWNER_IS_THREAD << 1)

/* Whether the hooks are to note blocks. Once cleared it stays so, since entries go stale. */
extern atomic_bool blocks_tracked __attribute__((visibility("hidden")));

struct block {
    uint64_t start, size;
    uint32_t owner;
    uint16_t since;
    bool aligned;
};

/* Unless they are `packed`, blocks are aligned to 16 bytes and start at least 32 apart, like
 * glibc's. */
bool blocks_init(bool packed);

/* The general forms of the next two. */
void blocks_add_any(uint64_t start, uint64_t size, uint32_t owner);
struct block_entry *blocks_remove_any(uint64_t start);

static inline void blocks_add(uint64_t start, uint64_t size, uint32_t owner) {
    struct block_entry *entry = LIKELY(size < SMALL_SIZE_LIMIT) ? shadow_small_entry(start) : NULL;
    if (LIKELY(entry))
        life_begin_small(entry, start, size, owner);
    else
        blocks_add_any(start, size, owner);
}

/* Call it before the memory is released. Returns NULL if no block starts there. */
static inline struct block_entry *blocks_remove(uint64_t start) {
    struct block_entry *entry = shadow_small_entry(start);
    return life_end_small(entry, start) ? entry : blocks_remove_any(start);
}

/* Takes back a removal, after a failed realloc(). */
void blocks_restore(struct block_entry *entry);

/* Starts the next epoch, and returns its number. */
uint16_t blocks_next_epoch(void);

/* Fails unless exactly one block can have held the address throughout that epoch's uses of it. */
bool blocks_find(uint64_t address, uint16_t epoch, struct block *block);
