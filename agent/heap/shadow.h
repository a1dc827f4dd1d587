/* Where the entries of blocks.h lie. It is a header so that malloc and free can inline it.
 *
 * Blocks are kept in levels by size. A level has one entry for each granule of address space, and
 * takes blocks of 1 to 16 granules, so no two live blocks share an entry and a look-up scans only a
 * few. Entries lie in leaves, which are mapped on first use and found through a hash table. */
#pragma once

#include "agent/maps/call_stacks.h"

#include <stdalign.h>

#define LEAF_BITS 16
#define DIRECTORY_BITS 16
#define SMALL_SIZE_LIMIT 256

/* Small blocks have a granule of 32 bytes, which is glibc's least distance. Allocators that pack
 * them closer get a level for each of its words. */
#define SMALL_GRANULE_BITS 5
#define SMALL_LEVELS 4
#define LAST_LEVEL (SMALL_LEVELS + 5)

/* An entry's life is one word. From the lowest bit: whether it is live, whether a small block
 * starts in its granule's second half, that block's size, the owner, and the epochs in which it
 * came and went. */
#define LIFE_LIVE 1ULL
#define LIFE_SECOND_HALF 2ULL
#define LIFE_SIZE_SHIFT 2
#define LIFE_OWNER_SHIFT 10
#define LIFE_SINCE_SHIFT (LIFE_OWNER_SHIFT + STACK_ID_BITS + 2)
#define LIFE_UNTIL_SHIFT (LIFE_SINCE_SHIFT + EPOCH_BITS)
#define EPOCH_BITS 15
#define EPOCH_MASK ((1ULL << EPOCH_BITS) - 1)
#define LIFE_IDENTITY (((1ULL << LIFE_SINCE_SHIFT) - 1) & ~LIFE_LIVE)

struct block_entry {
    _Atomic uint64_t life;
    /* Above the small levels only: the start's offset in its granule, then the size. */
    _Atomic uint64_t extent;
};

struct leaf {
    _Atomic uint64_t key;
    char *_Atomic entries;
};

extern struct shadow {
    alignas(LINE_SIZE) struct leaf *directory;
    uint64_t packing; /* the bits of a small block's address that choose its level */
    _Atomic uint64_t epoch;
} shadow __attribute__((visibility("hidden")));

static inline uint64_t shadow_key(unsigned level, uint64_t granule) {
    return (granule >> LEAF_BITS) * 16 + level + 1;
}

static inline unsigned shadow_small_level(uint64_t start) {
    return (unsigned)((start & shadow.packing) / WORD_SIZE);
}

/* NULL unless its leaf is where it is first looked for. */
static inline struct block_entry *shadow_small_entry(uint64_t start) {
    uint64_t granule = start >> SMALL_GRANULE_BITS,
             key = shadow_key(shadow_small_level(start), granule);
    struct leaf *leaf = &shadow.directory[hash_bits(key, DIRECTORY_BITS)];
    char *entries = leaf->entries;
    return LIKELY(leaf->key == key && entries)
               ? (struct block_entry *)(entries + (uint16_t)granule * sizeof(uint64_t))
               : NULL;
}

static inline uint64_t life_of(const struct block_entry *entry) {
    return atomic_load_explicit(&entry->life, memory_order_acquire);
}

static inline void life_set(struct block_entry *entry, uint64_t life) {
    atomic_store_explicit(&entry->life, life, memory_order_release);
}

static inline uint64_t life_half(uint64_t start) {
    return start & 16 ? LIFE_SECOND_HALF : 0;
}

/* A block that replaces its like carries on from it, so the names of short-lived objects stay
 * certain. One that replaces a different block is uncertain for the rest of that epoch. */
static inline uint64_t life_after(uint64_t old, uint64_t identity) {
    if ((old & LIFE_IDENTITY) == identity)
        return old | LIFE_LIVE;
    uint64_t now = atomic_load_explicit(&shadow.epoch, memory_order_relaxed);
    uint64_t since = now + ((old & LIFE_LIVE) | (old >> LIFE_UNTIL_SHIFT == now && old));
    return identity | LIFE_LIVE | (since & EPOCH_MASK) << LIFE_SINCE_SHIFT;
}

static inline void life_begin_small(struct block_entry *entry, uint64_t start, uint64_t size,
                                    uint32_t owner) {
    life_set(entry, life_after(life_of(entry), life_half(start) | size << LIFE_SIZE_SHIFT |
                                                   (uint64_t)owner << LIFE_OWNER_SHIFT));
}

static inline void life_end(struct block_entry *entry, uint64_t life) {
    life_set(entry, (life & ((1ULL << LIFE_UNTIL_SHIFT) - 1) & ~LIFE_LIVE) |
                        atomic_load_explicit(&shadow.epoch, memory_order_relaxed)
                            << LIFE_UNTIL_SHIFT);
}

static inline bool life_end_small(struct block_entry *entry, uint64_t start) {
    uint64_t life = entry ? life_of(entry) : 0;
    bool starts_there = (life & (LIFE_LIVE | LIFE_SECOND_HALF)) == (LIFE_LIVE | life_half(start));
    if (LIKELY(starts_there))
        life_end(entry, life);
    return starts_there;
}
