#include "agent/watch/targets.h"

#include "common/arch/arch.h"

#include <string.h>

#define STALE_AFTER (100 * MILLISECOND)
#define SUSPECT_BONUS 8
#define FRESH_FOR (2 * MILLISECOND)
#define FRESH_BONUS 4

#define ROUNDS_TO_JUDGE 6
#define COSTLY_SAMPLES 3
#define ALL_WORDS UINT16_MAX

bool target_is_suspect(const struct target *target) {
    return target->kind == BREAK_ON_ACCESS &&
           (target->shared || (target->user_count > 1 && target->written));
}

bool target_is_new_suspect(const struct target *target) {
    return target_is_suspect(target) && target->rounds < ROUNDS_TO_JUDGE / 2;
}

bool target_wants_paths(const struct target *target) {
    enum { FIRST = 4, EARLY = 6, LATER_INTERVAL = 16 };
    uint32_t since = target->rounds - MIN(target->rounds, FIRST - 2);
    return target_is_suspect(target) &&
           target->path_rounds < MIN(since / 2, EARLY) + since / LATER_INTERVAL;
}

static void note_user(struct target *target, struct user user) {
    unsigned place = 0;
    while (place < target->user_count && target->users[place].slot != user.slot)
        place++;
    if (place < target->user_count)
        user.words |= target->users[place].words;
    else if (target->user_count < TARGET_USERS)
        target->user_count++;
    else
        place--;
    /* Rings are drained one by one, so sightings do not come in order of time. */
    for (; place > 0 && (int32_t)(user.time - target->users[place - 1].time) > 0; place--)
        target->users[place] = target->users[place - 1];
    target->users[place] = user;
}

struct target *targets_note(struct targets *targets, const struct sighting *sighting) {
    bool is_line = sighting->kind == BREAK_ON_ACCESS;
    uint64_t address =
        is_line ? sighting->address - sighting->address % targets->line_size : sighting->address;
    struct target *target = &targets->table[hash_bits(address, TARGET_BITS)];
    if (target->address != address) {
        /* A newcomer wears down a live occupant, so the hotter of the two ends up here. */
        if (target->last_seen + STALE_AFTER > sighting->time &&
            (target->heat > sighting->heat || target_is_suspect(target))) {
            target->heat -= MIN(target->heat, sighting->heat);
            if (target->heat || !sighting->heat)
                return NULL;
        }
        *target = (struct target){.address = address,
                                  .kind = sighting->kind,
                                  .word_count = (uint8_t)(targets->line_size / WORD_SIZE)};
    }
    target->watchpoints = targets->watchpoints;
    bool was_suspect = target_is_suspect(target);
    note_user(target,
              (struct user){(uint32_t)(sighting->time / MICROSECOND), (uint16_t)sighting->slot,
                            (word_set)(1U << (sighting->address - address) / WORD_SIZE)});
    target->written |= sighting->write;
    target->shared |= sighting->shared;
    target->instruction = sighting->instruction ? sighting->instruction : target->instruction;
    target->heat += sighting->heat;
    target->last_seen = MAX(target->last_seen, sighting->time);
    if (!was_suspect && target_is_suspect(target)) {
        target->rounds = 0;
        target->heat += MILLISECOND;
    }
    return target;
}

void targets_note_elusive(struct targets *targets, const struct target *line, uint64_t now) {
    struct target *target =
        line->instruction && !line->shared
            ? targets_note(targets, &(struct sighting){.kind = BREAK_ON_EXECUTION,
                                                       .address = line->instruction,
                                                       .time = now,
                                                       .heat = line->heat,
                                                       .slot = line->users[0].slot})
            : NULL;
    if (target)
        target->elusive = true;
}

bool targets_is_elusive(const struct targets *targets, uint64_t instruction) {
    const struct target *target = &targets->table[hash_bits(instruction, TARGET_BITS)];
    return target->address == instruction && target->elusive;
}

bool targets_is_suspect(const struct targets *targets, uint64_t address) {
    uint64_t line = address - address % targets->line_size;
    const struct target *target = &targets->table[hash_bits(line, TARGET_BITS)];
    return line && target->address == line && target_is_suspect(target);
}

static bool is_urgent(const struct target *target, uint64_t period) {
    bool is_costly = target->heat >= COSTLY_SAMPLES * period;
    if (target_is_suspect(target) || (target->elusive && is_costly))
        return target->rounds < ROUNDS_TO_JUDGE;
    return target->rounds * target->watchpoints < target->word_count && is_costly;
}

struct target *targets_choose(struct targets *targets, uint64_t now, uint64_t period,
                              bool urgent_only) {
    struct target *best = NULL;
    uint64_t best_score = 0;
    for (struct target *target = targets->table; target < targets->table + COUNT_OF(targets->table);
         target++) {
        if (!target->heat || target->last_seen + STALE_AFTER < now ||
            (urgent_only && !is_urgent(target, period)))
            continue;
        uint64_t score =
            target->heat * (target_is_suspect(target) ? SUSPECT_BONUS : 1) / (1 + target->rounds);
        /* Short-lived objects are only worth watching at once. */
        score *= target->last_seen + FRESH_FOR > now ? FRESH_BONUS : 1;
        if (score > best_score) {
            best_score = score;
            best = target;
        }
    }
    return best;
}

/* Adds up to `count` of `wanted` to `chosen`, starting the search at word `from`. */
static word_set add_words(const struct target *target, word_set chosen, word_set wanted,
                          unsigned from, unsigned count) {
    for (unsigned i = 0; i < target->word_count && count; i++) {
        word_set word = (word_set)(1U << (from + i) % target->word_count);
        if ((wanted & ~chosen & word) && __builtin_popcount(chosen) < target->watchpoints) {
            chosen |= word;
            count--;
        }
    }
    return chosen;
}

/* All threads watch the same words, because false sharing needs proof that the others stay off a
 * thread's bytes. Each user gets a share, and what is left explores the rest of the line. */
static word_set suspect_words(const struct target *target) {
    unsigned turn = target->rounds * 3;
    word_set known = 0;
    for (unsigned i = 0; i < target->user_count; i++)
        known |= target->users[i].words;
    word_set chosen = target->rounds % 2 ? add_words(target, 0, (word_set)~known, turn, 1) : 0;
    for (unsigned pass = 0; pass < target->watchpoints; pass++) {
        for (unsigned i = 0; i < target->user_count; i++)
            chosen = add_words(target, chosen, target->users[i].words, turn, 1);
    }
    return add_words(target, chosen, ALL_WORDS, turn, target->watchpoints);
}

word_set target_words_of(const struct target *target, unsigned slot) {
    for (unsigned i = 0; i < target->user_count; i++) {
        if (target->users[i].slot == slot)
            return target->users[i].words;
    }
    return 0;
}

word_set target_words(const struct target *target, unsigned slot) {
    if (target_is_suspect(target))
        return suspect_words(target);
    /* Hits are what costs, and a line's only user has nothing new to tell. */
    if (target->user_count == 1 && target->users[0].slot == slot)
        return add_words(target, 0, target->users[0].words, target->rounds, 1);
    /* The others search a few words at a time, starting with the user's. */
    unsigned part =
        (unsigned)__builtin_ctz(target->users[0].words) / target->watchpoints + target->rounds;
    return add_words(target, 0, ALL_WORDS, part * target->watchpoints, target->watchpoints);
}
