#include "agent/heap/blocks.h"

#include "agent/base/pages.h"

#define DIRECTORY_PROBES 64
#define LEVEL_STEP 4
#define SIZE_BITS 36

struct shadow shadow;

atomic_bool blocks_tracked;

bool blocks_init(bool packed) {
    shadow.directory = pages_map(sizeof(struct leaf) << DIRECTORY_BITS);
    shadow.packing = packed ? (SMALL_LEVELS - 1) * WORD_SIZE : 0;
    return shadow.directory;
}

static unsigned granule_bits(unsigned level) {
    return level < SMALL_LEVELS ? SMALL_GRANULE_BITS : LEVEL_STEP * (level - SMALL_LEVELS + 2);
}

static size_t entry_size(unsigned level) {
    return level < SMALL_LEVELS ? sizeof(uint64_t) : sizeof(struct block_entry);
}

static char *find_leaf(uint64_t key, unsigned level, bool create) {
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
    char *entries = find_leaf(shadow_key(level, granule), level, create);
    return entries
               ? (struct block_entry *)(entries + granule % (1U << LEAF_BITS) * entry_size(level))
               : NULL;
}

static uint64_t extent_of(unsigned level, uint64_t start, uint64_t size) {
    return start % (1ULL << granule_bits(level)) << SIZE_BITS | size;
}

static unsigned level_of(uint64_t start, uint64_t size) {
    return size < SMALL_SIZE_LIMIT
               ? shadow_small_level(start)
               : MIN((63U - (unsigned)__builtin_clzll(size)) / LEVEL_STEP - 2 + SMALL_LEVELS,
                     LAST_LEVEL);
}

void blocks_add_any(uint64_t start, uint64_t size, uint32_t owner) {
    unsigned level = level_of(start, size);
    struct block_entry *entry = entry_at(level, start >> granule_bits(level), true);
    if (!entry)
        return;
    if (level < SMALL_LEVELS) {
        life_begin_small(entry, start, size, owner);
        return;
    }
    uint64_t extent = extent_of(level, start, MIN(size, (1ULL << SIZE_BITS) - 1)),
             old = life_of(entry);
    /* No large block has this bit, so it makes the old one differ. */
    old |= old && entry->extent != extent ? LIFE_SECOND_HALF : 0;
    life_set(entry, 0);
    atomic_store_explicit(&entry->extent, extent, memory_order_release);
    life_set(entry, life_after(old, (uint64_t)owner << LIFE_OWNER_SHIFT));
}

struct block_entry *blocks_remove_any(uint64_t start) {
    struct block_entry *entry =
        entry_at(shadow_small_level(start), start >> SMALL_GRANULE_BITS, false);
    if (life_end_small(entry, start))
        return entry;
    for (unsigned level = SMALL_LEVELS; level <= LAST_LEVEL; level++) {
        entry = entry_at(level, start >> granule_bits(level), false);
        if (entry && (life_of(entry) & LIFE_LIVE) &&
            entry->extent >> SIZE_BITS == extent_of(level, start, 0) >> SIZE_BITS) {
            life_end(entry, life_of(entry));
            return entry;
        }
    }
    return NULL;
}

void blocks_restore(struct block_entry *entry) {
    life_set(entry, life_of(entry) | LIFE_LIVE);
}

uint16_t blocks_next_epoch(void) {
    static uint16_t epoch;
    shadow.epoch = ++epoch & EPOCH_MASK;
    return epoch;
}

/* Epochs wrap, so they are compared by how long ago they were. */
static uint64_t age_of(uint64_t epoch) {
    return (shadow.epoch + 1 - epoch) & EPOCH_MASK;
}

static bool read_block(const struct block_entry *entry, unsigned level, uint64_t granule,
                       uint16_t epoch, struct block *block) {
    uint64_t life = life_of(entry);
    if (!life || (!(life & LIFE_LIVE) && age_of(life >> LIFE_UNTIL_SHIFT) > age_of(epoch)))
        return false;
    uint32_t owner = (uint32_t)((life & LIFE_IDENTITY) >> LIFE_OWNER_SHIFT);
    *block = (struct block){
        granule << granule_bits(level), (uint8_t)(life >> LIFE_SIZE_SHIFT), owner & ~OWNER_ALIGNS,
        (uint16_t)(life >> LIFE_SINCE_SHIFT & EPOCH_MASK), owner & OWNER_ALIGNS};
    if (level < SMALL_LEVELS) {
        block->start |= level * WORD_SIZE | (life & LIFE_SECOND_HALF ? 16 : 0);
        return true;
    }
    uint64_t extent = entry->extent;
    block->start += extent >> SIZE_BITS;
    block->size = extent % (1ULL << SIZE_BITS);
    return !((life_of(entry) ^ life) & ((1ULL << LIFE_UNTIL_SHIFT) - 1) & ~LIFE_LIVE);
}

/* Counts the blocks of one level that hold the address. */
static unsigned search_level(unsigned level, uint64_t address, uint16_t epoch,
                             struct block *block) {
    uint64_t last = address >> granule_bits(level);
    uint64_t reach =
        level < SMALL_LEVELS
            ? SMALL_SIZE_LIMIT >> SMALL_GRANULE_BITS
            : 1ULL << (level == LAST_LEVEL ? SIZE_BITS - granule_bits(level) : LEVEL_STEP);
    unsigned found = 0;
    const char *leaf = NULL;
    for (uint64_t first = last - MIN(last, reach), granule = first; granule <= last; granule++) {
        uint64_t place = granule % (1U << LEAF_BITS);
        if (granule == first || !place)
            leaf = find_leaf(shadow_key(level, granule), level, false);
        struct block candidate;
        if (leaf &&
            read_block((const struct block_entry *)(leaf + place * entry_size(level)), level,
                       granule, epoch, &candidate) &&
            address - candidate.start < candidate.size) {
            *block = candidate;
            found++;
        }
    }
    return found;
}

bool blocks_find(uint64_t address, uint16_t epoch, struct block *block) {
    unsigned found = 0;
    for (unsigned level = 0; level <= LAST_LEVEL; level++)
        found += !level || level >= SMALL_LEVELS || shadow.packing
                     ? search_level(level, address, epoch, block)
                     : 0;
    return found == 1 && block->owner && age_of(block->since) >= age_of(epoch);
}
