/* Blocks are kept in levels by size. A level has one entry for each granule of address space, and
 * takes blocks of 1 to 16 granules, so no two live blocks share an entry and a look-up scans only a
 * few. Entries lie in leaves, which are mapped on first use and found through a hash table. */
#include "agent/maps/blocks.h"

#include "agent/base/pages.h"

#include <stdalign.h>

#define LEAF_BITS 16
#define DIRECTORY_BITS 16
#define DIRECTORY_PROBES 64
#define LEVEL_STEP 4
#define SMALL_SIZE_LIMIT 256
#define SIZE_BITS 36

enum level {
    LEVEL_ODD, /* the small blocks of allocators that pack two into 16 bytes */
    LEVEL_SMALL,
    LEVEL_LAST = 7,
};

struct life {
    uint64_t owner : STACK_ID_BITS + 2, live : 1;
    uint64_t small_size : 8;
    uint64_t since : 16, until : 16;
};

struct block_entry {
    _Atomic struct life life;
    /* Above LEVEL_SMALL only: the start's offset in its granule, then SIZE_BITS of size. */
    _Atomic uint64_t extent;
};

struct leaf {
    _Atomic uint64_t key;
    char *_Atomic entries;
};

static struct {
    alignas(LINE_SIZE) struct leaf *directory;
    _Atomic uint16_t epoch;
} shadow;

bool blocks_init(void) {
    shadow.directory = pages_map(sizeof(struct leaf) << DIRECTORY_BITS);
    return shadow.directory;
}

static inline unsigned granule_bits(unsigned level) {
    return LEVEL_STEP * MAX(level, LEVEL_SMALL);
}

static inline size_t entry_size(unsigned level) {
    return level <= LEVEL_SMALL ? sizeof(struct life) : sizeof(struct block_entry);
}

static inline unsigned small_level(uint64_t start) {
    return start & WORD_SIZE ? LEVEL_ODD : LEVEL_SMALL;
}

__attribute__((noinline)) static char *find_leaf(uint64_t key, unsigned level, bool create) {
    for (unsigned probe = 0; probe < DIRECTORY_PROBES; probe++) {
        struct leaf *leaf =
            &shadow.directory[(hash_bits(key, DIRECTORY_BITS) + probe) % (1U << DIRECTORY_BITS)];
        uint64_t found = leaf->key;
        if (found == 0 && !create)
            return NULL;
        if (found == 0 && atomic_compare_exchange_strong(&leaf->key, &found, key))
            found = key;
        if (found != key)
            continue;
        char *entries = leaf->entries;
        if (entries || !create)
            return entries;
        char *fresh = pages_map(entry_size(level) << LEAF_BITS);
        if (atomic_compare_exchange_strong(&leaf->entries, &entries, fresh))
            return fresh;
        pages_unmap(fresh, entry_size(level) << LEAF_BITS);
        return entries;
    }
    return NULL;
}

static inline struct block_entry *entry_at(unsigned level, uint64_t granule, bool create) {
    uint64_t key = (granule >> LEAF_BITS) * 16 + level + 1;
    struct leaf *leaf = &shadow.directory[hash_bits(key, DIRECTORY_BITS)];
    char *entries = leaf->key == key ? leaf->entries : NULL;
    if (UNLIKELY(!entries) && !(entries = find_leaf(key, level, create)))
        return NULL;
    return (struct block_entry *)(entries + granule % (1U << LEAF_BITS) * entry_size(level));
}

static inline struct life life_of(const struct block_entry *entry) {
    return atomic_load_explicit(&entry->life, memory_order_acquire);
}

static inline void set_life(struct block_entry *entry, struct life life) {
    atomic_store_explicit(&entry->life, life, memory_order_release);
}

static inline uint64_t extent_of(unsigned level, uint64_t start, uint64_t size) {
    return start % (1ULL << granule_bits(level)) << SIZE_BITS | size;
}

/* A block that replaces its like carries on from it, so the names of short-lived objects stay
 * certain. One that replaces a different block is uncertain for the rest of that epoch. */
static inline struct life next_life(struct life old, bool same_extent, uint32_t owner,
                                    unsigned small_size) {
    uint16_t now = atomic_load_explicit(&shadow.epoch, memory_order_relaxed);
    uint16_t since = same_extent && old.owner == owner             ? old.since
                     : old.live || (old.owner && old.until == now) ? now + 1
                                                                   : now;
    return (struct life){owner, true, small_size, since, 0};
}

void blocks_add(uint64_t start, uint64_t size, uint32_t owner) {
    if (LIKELY(size < SMALL_SIZE_LIMIT)) {
        struct block_entry *entry = entry_at(small_level(start), start >> LEVEL_STEP, true);
        if (LIKELY(entry)) {
            struct life old = life_of(entry);
            set_life(entry, next_life(old, old.small_size == size, owner, (unsigned)size));
        }
        return;
    }
    unsigned level = MIN((63U - (unsigned)__builtin_clzll(size)) / LEVEL_STEP, LEVEL_LAST);
    struct block_entry *entry = entry_at(level, start >> granule_bits(level), true);
    if (!entry)
        return;
    uint64_t extent = extent_of(level, start, MIN(size, (1ULL << SIZE_BITS) - 1));
    struct life life = next_life(life_of(entry), entry->extent == extent, owner, 0);
    set_life(entry, (struct life){0});
    atomic_store_explicit(&entry->extent, extent, memory_order_release);
    set_life(entry, life);
}

static inline struct block_entry *end_life(struct block_entry *entry) {
    struct life life = life_of(entry);
    life.live = false;
    life.until = atomic_load_explicit(&shadow.epoch, memory_order_relaxed);
    set_life(entry, life);
    return entry;
}

struct block_entry *blocks_remove(uint64_t start) {
    struct block_entry *entry = entry_at(small_level(start), start >> LEVEL_STEP, false);
    if (LIKELY(entry && life_of(entry).live))
        return end_life(entry);
    for (unsigned level = LEVEL_SMALL + 1; level <= LEVEL_LAST; level++) {
        entry = entry_at(level, start >> granule_bits(level), false);
        if (entry && life_of(entry).live &&
            entry->extent >> SIZE_BITS == extent_of(level, start, 0) >> SIZE_BITS)
            return end_life(entry);
    }
    return NULL;
}

void blocks_restore(struct block_entry *entry) {
    struct life life = life_of(entry);
    life.live = true;
    set_life(entry, life);
}

uint16_t blocks_next_epoch(void) {
    return ++shadow.epoch;
}

/* Epochs wrap, so they are compared by how long ago they were. */
static uint16_t age_of(uint16_t epoch) {
    return (uint16_t)(shadow.epoch + 1 - epoch);
}

static bool read_block(unsigned level, uint64_t granule, uint16_t epoch, struct block *block) {
    const struct block_entry *entry = entry_at(level, granule, false);
    if (!entry)
        return false;
    struct life life = life_of(entry);
    if (!life.live && (!life.owner || age_of(life.until) > age_of(epoch)))
        return false;
    *block = (struct block){granule << granule_bits(level), life.small_size,
                            life.owner & ~OWNER_ALIGNS, life.since, life.owner & OWNER_ALIGNS};
    if (level == LEVEL_ODD)
        block->start += WORD_SIZE;
    if (level <= LEVEL_SMALL)
        return true;
    uint64_t extent = entry->extent;
    block->start += extent >> SIZE_BITS;
    block->size = extent % (1ULL << SIZE_BITS);
    struct life again = life_of(entry);
    return again.owner == life.owner && again.since == life.since;
}

bool blocks_find(uint64_t address, uint16_t epoch, struct block *block) {
    unsigned found = 0;
    for (unsigned level = LEVEL_ODD; level <= LEVEL_LAST; level++) {
        uint64_t last = address >> granule_bits(level);
        uint64_t reach =
            1ULL << (level == LEVEL_LAST ? SIZE_BITS - granule_bits(level) : LEVEL_STEP);
        for (uint64_t granule = last - MIN(last, reach); granule <= last; granule++) {
            struct block candidate;
            if (read_block(level, granule, epoch, &candidate) &&
                address - candidate.start < candidate.size) {
                *block = candidate;
                found++;
            }
        }
    }
    return found == 1 && block->owner && age_of(block->since) >= age_of(epoch);
}
