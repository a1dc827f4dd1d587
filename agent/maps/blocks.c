#include "agent/maps/blocks.h"

#include "agent/base/pages.h"

#define BUCKET_BITS 13
#define WAYS 8
/* A block's size gives its level, and its level the size of the granules that it is filed by. */
#define SMALL_SIZE_BITS 8
#define SMALL_GRANULE_BITS 5
#define LEVEL_STEP 4
#define SIZE_BITS 40
/* So many granules in a row have buckets in a row. */
#define RUN_BITS 5

/* A tag is 0, or being written, or a block's start above these flags. */
enum { LIVE = 1, SPARE = 2, BEING_WRITTEN = 4, FLAG_BITS = 3 };

struct life {
    uint64_t size : SIZE_BITS, owner : STACK_ID_BITS + 1, aligned : 1;
    uint64_t since, until;
};

static struct table {
    _Atomic uint64_t tags[WAYS << BUCKET_BITS];
    struct life lives[WAYS << BUCKET_BITS];
} * table;
static atomic_uint levels_used, live_count;
atomic_uchar block_filter[BLOCK_FILTER_SIZE];

bool blocks_init(void) {
    table = pages_map(sizeof *table);
    return table;
}

static unsigned level_of(uint64_t size) {
    return size >> SMALL_SIZE_BITS ? (floor_log2(size) - SMALL_SIZE_BITS) / LEVEL_STEP + 1 : 0;
}

static unsigned size_bits(unsigned level) {
    return SMALL_SIZE_BITS + LEVEL_STEP * level;
}

static unsigned granule_bits(unsigned level) {
    return level ? size_bits(level - 1) : SMALL_GRANULE_BITS;
}

/* The first entry of the bucket for an address. */
static unsigned bucket_of(unsigned level, uint64_t address) {
    uint64_t granule = address >> granule_bits(level);
    uint64_t run = hash_bits(granule >> RUN_BITS << LEVEL_STEP | level, BUCKET_BITS);
    return (unsigned)((run + granule) % (1U << BUCKET_BITS) * WAYS);
}

static struct block block_at(unsigned entry, uint64_t tag) {
    struct life life = table->lives[entry];
    return (struct block){tag >> FLAG_BITS, life.size,    life.since,
                          life.owner,       life.aligned, tag & SPARE};
}

static bool claim(unsigned entry, uint64_t tag) {
    return atomic_compare_exchange_strong(&table->tags[entry], &tag, BEING_WRITTEN);
}

/* Takes an entry that the caller has claimed. */
static void end_life(unsigned entry, uint64_t start, uint64_t until) {
    table->lives[entry].until = until;
    atomic_store_explicit(&table->tags[entry], start << FLAG_BITS, memory_order_release);
    --*block_filter_at(start);
    live_count--;
}

static bool continues(const struct life *life, const struct block *block, uint64_t unbroken_since) {
    return life->until >= unbroken_since && life->size == block->size &&
           life->owner == block->owner;
}

/* The latest life at the block's start, if that goes on, or else the longest dead. */
static bool choose_entry(const struct block *block, uint64_t unbroken_since, unsigned *chosen,
                         uint64_t *since) {
    unsigned first = bucket_of(level_of(block->size), block->start);
    const struct life *oldest = NULL, *latest = NULL;
    for (unsigned entry = first; entry < first + WAYS; entry++) {
        uint64_t tag = table->tags[entry];
        const struct life *life = &table->lives[entry];
        if (tag & (LIVE | BEING_WRITTEN))
            continue;
        if (!oldest || life->until < oldest->until)
            oldest = life;
        if (tag >> FLAG_BITS == block->start && (!latest || life->until > latest->until))
            latest = life;
        if (!tag)
            break;
    }
    bool goes_on = latest && continues(latest, block, unbroken_since);
    *since = goes_on ? latest->since : block->since;
    *chosen = oldest ? (unsigned)((goes_on ? latest : oldest) - table->lives) : 0;
    return oldest;
}

bool blocks_add(const struct block *block, uint64_t unbroken_since) {
    if (block->size >> SIZE_BITS)
        return false;
    blocks_remove(block->start, NULL);
    unsigned entry, level = 1U << level_of(block->size);
    uint64_t since, tag;
    do {
        if (!choose_entry(block, unbroken_since, &entry, &since))
            return false;
        tag = table->tags[entry];
    } while ((tag & (LIVE | BEING_WRITTEN)) || !claim(entry, tag));
    table->lives[entry] = (struct life){block->size, block->owner, block->aligned, since, 0};
    if (!(levels_used & level))
        levels_used |= level;
    ++*block_filter_at(block->start);
    live_count++;
    atomic_store_explicit(&table->tags[entry],
                          block->start << FLAG_BITS | LIVE | (block->spare ? SPARE : 0),
                          memory_order_release);
    return true;
}

bool blocks_remove(uint64_t start, struct block *removed) {
    for (unsigned left = blocks_may_start_at(start) ? levels_used : 0; left; left &= left - 1) {
        unsigned first = bucket_of((unsigned)__builtin_ctz(left), start);
        for (unsigned entry = first; entry < first + WAYS; entry++) {
            /* The collector may change the flags meanwhile. */
            for (uint64_t tag; (tag = table->tags[entry]) >> FLAG_BITS == start && (tag & LIVE);) {
                if (!claim(entry, tag))
                    continue;
                if (removed)
                    *removed = block_at(entry, tag);
                end_life(entry, start, time_now());
                return true;
            }
        }
    }
    return false;
}

static bool held(unsigned entry, uint64_t address, uint64_t time, unsigned level,
                 struct block *block) {
    uint64_t tag = table->tags[entry];
    if (!(tag >> FLAG_BITS) || (address - (tag >> FLAG_BITS)) >> size_bits(level))
        return false;
    *block = block_at(entry, tag);
    bool in_time = block->since <= time && ((tag & LIVE) || time <= table->lives[entry].until);
    atomic_thread_fence(memory_order_acquire);
    return in_time && address - block->start < block->size && level_of(block->size) == level &&
           atomic_compare_exchange_strong(&table->tags[entry], &tag, tag & ~(uint64_t)SPARE);
}

bool blocks_find(uint64_t address, uint64_t time, struct block *block) {
    unsigned found = 0, found_entry = 0;
    for (unsigned left = levels_used; left; left &= left - 1) {
        unsigned level = (unsigned)__builtin_ctz(left);
        uint64_t low = address - MIN(address, 1ULL << size_bits(level));
        for (uint64_t step = 1ULL << granule_bits(level), at = rounddown(low, step); at <= address;
             at += step) {
            unsigned first = bucket_of(level, at);
            struct block candidate;
            for (unsigned entry = first; entry < first + WAYS && table->tags[entry]; entry++) {
                if ((found && entry == found_entry) ||
                    !held(entry, address, time, level, &candidate))
                    continue;
                *block = candidate;
                found_entry = entry;
                found++;
            }
        }
    }
    return found == 1 && block->owner;
}

unsigned blocks_count_live(void) {
    return live_count;
}

void blocks_drop(bool only_spares, uint64_t before) {
    for (unsigned entry = 0; entry < COUNT_OF(table->tags); entry++) {
        uint64_t tag = table->tags[entry];
        const struct life *life = &table->lives[entry];
        if ((tag & (only_spares ? SPARE : LIVE)) && life->since < before &&
            !(life->owner & OWNER_IS_THREAD) && claim(entry, tag))
            end_life(entry, tag >> FLAG_BITS, before);
    }
}
