#include "agent/plan/targets.h"

#include <string.h>

#define WAY_BITS 2

struct table {
    void *entries;
    size_t entry_size;
    unsigned bits;
};

static struct table lines_of(struct targets *targets) {
    return (struct table){targets->lines, sizeof *targets->lines, TARGET_BITS};
}

static struct table sites_of(struct targets *targets) {
    return (struct table){targets->sites, sizeof *targets->sites, SITE_BITS};
}

/* An entry is worth its time, halved for each horizon that it has not been seen. */
static uint64_t worth_of(const struct targets *targets, const struct entry *entry) {
    uint64_t age = targets->now - MIN(targets->now, entry->last_seen);
    if (entry->kept_until > targets->now)
        return UINT64_MAX;
    return entry->time >> MIN(age / MAX(targets->horizon, 1), 63);
}

/* Returns the address's entry, or else the one that it would replace. */
static struct entry *place_of(const struct targets *targets, struct table table, uint64_t address) {
    char *set = (char *)table.entries +
                (hash_bits(address, table.bits - WAY_BITS) << WAY_BITS) * table.entry_size;
    struct entry *entry, *least = (void *)set;
    for (size_t way = 0; way < 1 << WAY_BITS; way++) {
        if ((entry = (void *)(set + way * table.entry_size))->address == address)
            return entry;
    }
    for (size_t way = 1; way < 1 << WAY_BITS; way++) {
        entry = (void *)(set + way * table.entry_size);
        least = worth_of(targets, entry) < worth_of(targets, least) ? entry : least;
    }
    return least;
}

static void *find(const struct targets *targets, struct table table, uint64_t address) {
    struct entry *entry = place_of(targets, table, address);
    return address && entry->address == address ? entry : NULL;
}

static void *find_or_add(const struct targets *targets, struct table table, uint64_t address,
                         uint64_t time) {
    struct entry *entry = place_of(targets, table, address);
    if (entry->address != address)
        memset(entry, 0, table.entry_size);
    entry->address = address;
    entry->last_seen = MAX(entry->last_seen, time);
    return entry;
}

struct target *targets_find(struct targets *targets, uint64_t address) {
    return find(targets, lines_of(targets), address - address % targets->line_size);
}

struct site *targets_find_site(struct targets *targets, uint64_t instruction) {
    return find(targets, sites_of(targets), instruction);
}

struct site *targets_note_site(struct targets *targets, uint64_t instruction, uint64_t time) {
    return find_or_add(targets, sites_of(targets), instruction, time);
}

struct user *target_user(struct target *target, unsigned slot) {
    for (struct user *user = target->users; user < target->users + target->user_count; user++) {
        if (user->slot == slot)
            return user;
    }
    return NULL;
}

/* A crowd of one kind must not push out the others: the writer among readers, the reader among
 * writers, or the thread with a word of its own. So the oldest of the largest group makes room. */
static struct user *make_room(struct target *target) {
    if (target->user_count < TARGET_USERS)
        return &target->users[target->user_count++];
    struct user *oldest = NULL;
    unsigned most = 0;
    for (struct user *user = target->users; user < target->users + TARGET_USERS; user++) {
        unsigned alike = 0;
        for (const struct user *other = target->users; other <= user; other++)
            alike += other->word == user->word && !other->written_words == !user->written_words;
        oldest = alike >= most ? user : oldest;
        most = MAX(most, alike);
    }
    return oldest;
}

static void note_user(struct target *target, const struct seen_access *access, unsigned word) {
    struct user *place = target_user(target, access->slot);
    struct user user = place ? *place : (struct user){.slot = (uint16_t)access->slot};
    place = place ? place : make_room(target);
    user.word = access->weight || !user.words ? (uint8_t)word : user.word;
    user.words |= (word_set)(1U << word);
    user.written_words |= (word_set)((unsigned)access->write << word);
    user.last_seen = (uint32_t)(access->time / MICROSECOND);
    /* Rings are drained one by one, so accesses do not come in order of time. */
    for (; place > target->users && (int32_t)(user.last_seen - place[-1].last_seen) > 0; place--)
        place[0] = place[-1];
    *place = user;
}

bool targets_is_near(const struct targets *targets, uint64_t address, unsigned slot) {
    const struct region *region = &targets->regions[hash_bits(address / REGION_SIZE, REGION_BITS)];
    for (unsigned i = 0; region->number == address / REGION_SIZE && i < region->count; i++) {
        if (region->slots[i] == slot)
            return true;
    }
    return false;
}

static void note_region(struct targets *targets, const struct seen_access *access) {
    uint64_t number = access->address / REGION_SIZE;
    struct region *region = &targets->regions[hash_bits(number, REGION_BITS)];
    if (!access->weight || targets_is_near(targets, access->address, access->slot))
        return;
    region->count = region->number == number ? MIN(region->count + 1, REGION_USERS) : 1;
    region->number = number;
    memmove(region->slots + 1, region->slots, sizeof region->slots - sizeof *region->slots);
    region->slots[0] = (uint16_t)access->slot;
}

struct target *targets_note(struct targets *targets, const struct seen_access *access) {
    note_region(targets, access);
    uint64_t offset = access->address % targets->line_size;
    struct target *target =
        find_or_add(targets, lines_of(targets), access->address - offset, access->time);
    note_user(target, access, (unsigned)(offset / WORD_SIZE));
    target->written |= access->write;
    target->shared |= access->shared;
    target->entry.time += access->weight;
    target->unwatched_time += access->weight;
    target->samples += access->weight > 0;
    if (access->instruction && (access->weight || !target->instruction))
        target->instruction = access->instruction;
    return target;
}
