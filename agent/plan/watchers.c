#include "agent/plan/watchers.h"

#include "agent/plan/search.h"

#define SEARCH_HITS 12
#define MEASURE_HITS 16
/* The user of a searched line only has to show that the line is still in use. */
#define PRESENCE_HITS 2
#define MEASURED_USERS 4
#define LEAST_SEARCHERS 3
/* Threads whose data lie this close are the likeliest to spill into each other's lines. */
#define NEIGHBOURHOOD 512

/* As many as a ring holds beside its clock samples. */
#define OVERLAP_HITS 128

static word_set word_bit(unsigned word) {
    return (word_set)(1U << word);
}

static struct watcher *enlist(struct resources resources, struct round *round, unsigned slot) {
    if (!activity_is_free(resources.activity, slot) || round->watcher_count == ROUND_THREADS)
        return NULL;
    for (unsigned i = 0; i < round->watcher_count; i++) {
        if (round->watchers[i].slot == slot)
            return NULL;
    }
    struct watcher *watcher = &round->watchers[round->watcher_count++];
    *watcher = (struct watcher){
        .slot = slot,
        .role = search_roles_of(resources.targets, resources.activity, round->address, slot),
        .short_of_cpus = resources.activity->threads[slot].short_of_cpus};
    return watcher;
}

static void add_breakpoint(struct watcher *watcher, enum breakpoint_kind kind, uint64_t address,
                           unsigned limit) {
    watcher->breakpoints[watcher->breakpoint_count++] = (struct breakpoint){kind, address, limit};
}

static void add_words(const struct round *round, struct watcher *watcher, word_set words,
                      unsigned limit) {
    for (unsigned word = 0; word < MOST_WORDS; word++) {
        if (words & word_bit(word))
            add_breakpoint(watcher, BREAK_ON_ACCESS, round->address + word * WORD_SIZE, limit);
    }
}

/* A thread's busiest word is armed last, or its hits could be over before the others begin. */
static void watch_words(const struct round *round, struct watcher *watcher, word_set words,
                        const struct user *user) {
    word_set known = user ? user->words & words : 0, last = user ? word_bit(user->word) & words : 0;
    add_words(round, watcher, words & (word_set)~known, round->hit_limit);
    add_words(round, watcher, known & (word_set)~last, round->hit_limit);
    add_words(round, watcher, last, round->hit_limit);
}

/* Which of the other threads to take. Each field that is not 0 narrows it. */
struct wanted {
    uint64_t roles;       /* one thread for each of these */
    uint64_t reach;       /* those whose data lie this near the line, but not in it */
    uint64_t instruction; /* those that were last sampled there */
    bool promising;       /* those that have been sampled, or have only just started */
};

/* Adds up to `count` threads, in rotation. */
static void enlist_others(struct resources resources, struct round *round, struct wanted wanted,
                          unsigned count) {
    const struct activity *activity = resources.activity;
    unsigned from = *resources.rotation, end = MIN(round->watcher_count + count, ROUND_THREADS);
    uint64_t taken = 0;
    for (unsigned step = 1; step <= activity->end && round->watcher_count < end; step++) {
        unsigned slot = (from + step) % activity->end;
        const struct active_thread *thread = &activity->threads[slot];
        uint64_t distance =
            MAX(thread->last_line, round->address) - MIN(thread->last_line, round->address);
        uint64_t roles =
            wanted.roles ? search_roles_of(resources.targets, activity, round->address, slot) : 0;
        if ((wanted.roles && !(roles & wanted.roles & ~taken)) ||
            (wanted.promising && !thread->role && thread->last_seen < activity->last_tick) ||
            (wanted.reach && (!distance || distance > wanted.reach)) ||
            (wanted.instruction && thread->last_instruction != wanted.instruction) ||
            !enlist(resources, round, slot))
            continue;
        taken |= roles;
        *resources.rotation = wanted.reach ? *resources.rotation : slot;
    }
}

/* A search's two groups of words, and the roles that each still lacks. */
struct halves {
    word_set words[SEARCH_HALVES];
    uint64_t roles[SEARCH_HALVES];
    unsigned next; /* for a thread that neither needs */
};

static struct halves halves_of(struct resources resources, const struct target *target,
                               const struct round *round) {
    struct halves halves = {0};
    uint64_t roles = search_roles(resources.targets, resources.activity, target);
    for (unsigned half = 0; half < SEARCH_HALVES; half++) {
        halves.words[half] =
            round->words
                ?: search_words(&target->search, half, round->line_size, resources.watchpoints);
        halves.roles[half] =
            roles & ~(round->words ? half * UINT64_MAX : target->search.roles[half]);
    }
    /* The user's own word comes first, since one round there can tell true sharing from false. */
    halves.next = ((unsigned)halves.words[1] >> target->users[0].word ^ target->rounds) & 1;
    return halves;
}

/* Gives each watcher from `first` on one of the halves. */
static void deal_halves(struct halves *halves, struct target *target, struct round *round,
                        unsigned first) {
    for (struct watcher *watcher = round->watchers + first;
         watcher < round->watchers + round->watcher_count; watcher++) {
        unsigned half = halves->next;
        const uint64_t *watched = target->search.threads, bit = slot_bit(watcher->slot);
        if ((watched[0] ^ watched[1]) & bit)
            half = (watched[0] & bit) != 0;
        else
            half ^= (halves->roles[half] & watcher->role) < (halves->roles[!half] & watcher->role);
        halves->roles[half] &= ~watcher->role;
        halves->next = !half;
        watch_words(round, watcher, halves->words[half], target_user(target, watcher->slot));
    }
}

static bool choose_search(struct resources resources, struct target *target, struct round *round) {
    struct halves halves = halves_of(resources, target, round);
    struct watcher *owner = NULL;
    const struct user *user = target->users;
    round->hit_limit = SEARCH_HITS;
    while (user < target->users + target->user_count &&
           !(owner = enlist(resources, round, user->slot)))
        user++;
    if (!owner && !round->joint)
        return false;
    if (round->joint && !round->words)
        round->words = halves.words[halves.next ^ target->search.announced[halves.next]];
    if (owner && target->user_count == 1)
        add_words(round, owner, word_bit(user->word), PRESENCE_HITS);
    else
        deal_halves(&halves, target, round, 0);
    if (owner)
        owner->is_user = watcher_words(round, owner) & user->words;
    enum { NEIGHBOURS, NEARBY, NEARBY_AGAIN, ROLES, ROLES_AGAIN, ANYONE, STEPS };
    for (unsigned step = 0; step < STEPS; step++) {
        unsigned first = round->watcher_count;
        uint64_t roles = (halves.roles[0] | halves.roles[1]) &
                         (step < ROLES ? UINT64_C(1) << MOST_ROLES : UINT64_MAX);
        /* Threads of one role can still differ, so later searches spread out. */
        unsigned most = target->searches ? ROUND_THREADS : LEAST_SEARCHERS;
        if (step == NEIGHBOURS)
            enlist_others(resources, round, (struct wanted){.reach = NEIGHBOURHOOD}, 2);
        else if (step == ANYONE)
            enlist_others(resources, round, (struct wanted){.promising = first > 1},
                          most - MIN(most, first));
        else if (roles)
            enlist_others(resources, round, (struct wanted){.roles = roles}, ROUND_THREADS);
        deal_halves(&halves, target, round, first);
    }
    return round->watcher_count > !round->joint;
}

/* Adds words until there are `most`, starting the look for them at `from`. */
static word_set fill_words(word_set chosen, word_set wanted, unsigned from, unsigned most) {
    for (unsigned i = 0; i < MOST_WORDS && (unsigned)__builtin_popcount(chosen) < most; i++)
        chosen |= wanted & word_bit((from + i) % MOST_WORDS);
    return chosen;
}

/* All threads watch the same words, because a thread owns its bytes only if the others are seen to
 * stay off them. A writer comes first, then a reader, and then the rest take turns. */
static bool choose_measure(struct resources resources, struct target *target, struct round *round) {
    enum { ANY_WRITER, ANY_READER, ANYONE, PASSES };
    unsigned most = resources.watchpoints - (resources.watchpoints == MOST_WATCHPOINTS);
    const struct user *remote = target_user(target, OTHER_PROCESS);
    word_set words = remote ? word_bit(remote->word) : 0, busiest = 0, known = 0;
    round->hit_limit = MEASURE_HITS;
    for (unsigned pass = 0; pass < PASSES; pass++) {
        for (unsigned i = 0; i < target->user_count && round->watcher_count < MEASURED_USERS; i++) {
            const struct user *user = &target->users[(i + target->measures) % target->user_count];
            word_set own = pass == ANY_WRITER ? fill_words(0, user->written_words, user->word, 1)
                                              : word_bit(user->word);
            if (!own || (pass == ANY_READER && user->written_words) ||
                (unsigned)__builtin_popcount(words | own) > most ||
                !enlist(resources, round, user->slot))
                continue;
            words |= own;
            busiest |= word_bit(user->word);
            known |= user->words;
            if (pass != ANYONE)
                break;
        }
    }
    words = fill_words(words, target->measures % 2 ? known : busiest, target->measures * 3, most);
    words = fill_words(words, known, target->measures * 3, most);
    for (unsigned i = 0; i < round->watcher_count; i++) {
        struct watcher *watcher = &round->watchers[i];
        const struct user *user = target_user(target, watcher->slot);
        watcher->is_user = true;
        watcher->resume = most < resources.watchpoints ? user->resume : 0;
        if (watcher->resume)
            add_breakpoint(watcher, BREAK_ON_EXECUTION, watcher->resume, TRAP_TIMINGS);
        watch_words(round, watcher, words, user);
    }
    return round->watcher_count > !round->joint;
}

static bool choose_overlap(struct resources resources, struct target *target, struct round *round) {
    uint64_t time = OVERLAP_TIME, gap = UINT64_MAX;
    for (unsigned i = 0; i < (round->joint ? target->user_count : 2U); i++) {
        const struct user *user = round->joint ? &target->users[i] : &target->pair[i];
        struct watcher *watcher = enlist(resources, round, user->slot);
        if (!watcher)
            continue;
        watcher->is_user = true;
        bool by_instruction = target->alternates && user->instruction && !round->joint;
        gap = MIN(gap, by_instruction ? 0 : user->gap);
        if (by_instruction)
            add_breakpoint(watcher, BREAK_ON_EXECUTION, user->instruction, 0);
        else
            add_words(round, watcher, word_bit(user->word), 0);
        time = watcher->short_of_cpus ? PREEMPTION_TIME : time;
        if (round->watcher_count == 2)
            break;
    }
    unsigned traps = (unsigned)(time / MAX(resources.trap_time + MIN(gap, time) / 2, 1));
    round->stride = MAX(howmany(traps, OVERLAP_HITS), 1);
    round->hit_limit = MAX(traps / round->stride, MEASURE_HITS);
    for (unsigned i = 0; i < round->watcher_count; i++)
        round->watchers[i].breakpoints[0].limit = round->hit_limit;
    return round->watcher_count > !round->joint;
}

/* The breakpoints depend on the code, and are left to whoever runs the round. */
static bool choose_paths(struct resources resources, const struct target *target,
                         struct round *round) {
    round->hit_limit = SEARCH_HITS / 2;
    for (unsigned i = 0; i < target->user_count && round->watcher_count < MEASURED_USERS; i++) {
        if (target->users[i].instruction)
            enlist(resources, round, target->users[i].slot);
    }
    return round->watcher_count;
}

bool watchers_choose(struct resources resources, struct target *target, struct round *round) {
    return round->kind == ROUND_SEARCH    ? choose_search(resources, target, round)
           : round->kind == ROUND_MEASURE ? choose_measure(resources, target, round)
           : round->kind == ROUND_OVERLAP ? choose_overlap(resources, target, round)
                                          : choose_paths(resources, target, round);
}

bool watchers_choose_for_site(struct resources resources, const struct site *site,
                              struct round *round) {
    round->hit_limit = SEARCH_HITS;
    if (!enlist(resources, round, site->slot))
        return false;
    round->watchers[0].is_user = round->kind == ROUND_ADDRESSES;
    if (round->kind == ROUND_SHORT_LIVED)
        enlist_others(resources, round, (struct wanted){0}, ROUND_THREADS);
    else
        enlist_others(resources, round, (struct wanted){.instruction = round->address}, 2);
    for (unsigned i = 0; i < round->watcher_count; i++) {
        struct watcher *watcher = &round->watchers[i];
        /* The other threads may be at the same line by way of another instruction. */
        uint64_t own = resources.activity->threads[watcher->slot].last_instruction;
        if (i && own && own != round->address && resources.watchpoints > 1)
            add_breakpoint(watcher, BREAK_ON_EXECUTION, own, round->hit_limit);
        add_breakpoint(watcher, BREAK_ON_EXECUTION, round->address, round->hit_limit);
    }
    return round->kind == ROUND_ADDRESSES || round->watcher_count > 1;
}
