#include "agent/plan/watchers.h"

#define SEARCH_HITS 12
#define MEASURE_HITS 16
/* The user of a searched line only has to show that the line is still in use. */
#define PRESENCE_HITS 2
#define TRAP_TIMINGS 3
#define MEASURED_USERS 4
#define LEAST_SEARCHERS 3
/* Threads whose data lie this close are the likeliest to spill into each other's lines. */
#define NEIGHBOURHOOD 512

/* An overlap test must outlast the arming of the other thread, or if threads wait for CPUs a time
 * slice. Its hits must fit a ring. */
#define OVERLAP_TIME (1 * MILLISECOND)
#define PREEMPTION_TIME (5 * MILLISECOND)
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
    *watcher = (struct watcher){.slot = slot,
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

word_set search_words(const struct target *target, uint64_t line_size, unsigned watchpoints) {
    unsigned words = (unsigned)(line_size / WORD_SIZE), groups = howmany(words, watchpoints);
    unsigned first = target->search_group % groups * watchpoints;
    return (word_set)(((1U << watchpoints) - 1) << first & ((1U << words) - 1));
}

uint64_t search_roles_left(const struct target *target, const struct activity *activity) {
    uint64_t roles = 0;
    for (unsigned slot = 0; slot < activity->end; slot++) {
        const struct active_thread *thread = &activity->threads[slot];
        if (thread->id && activity_is_recent(activity, thread->last_seen) &&
            (target->user_count > 1 || slot != target->users[0].slot))
            roles |= thread->role;
    }
    return roles & ~target->searched_roles;
}

/* Adds up to `count` threads, in rotation: of the wanted roles, one each, or else of any, and only
 * near the line unless `reach` is UINT64_MAX. */
static void enlist_others(struct resources resources, struct round *round, uint64_t *roles,
                          uint64_t reach, unsigned count) {
    const struct activity *activity = resources.activity;
    unsigned from = *resources.rotation, end = MIN(round->watcher_count + count, ROUND_THREADS);
    for (unsigned step = 1; step <= activity->end && round->watcher_count < end; step++) {
        unsigned slot = (from + step) % activity->end;
        const struct active_thread *thread = &activity->threads[slot];
        uint64_t distance =
            MAX(thread->last_line, round->address) - MIN(thread->last_line, round->address);
        if ((roles && !(thread->role & *roles)) ||
            (reach != UINT64_MAX && (!distance || distance > reach)) ||
            !enlist(resources, round, slot))
            continue;
        if (roles)
            *roles &= ~thread->role;
        if (reach == UINT64_MAX)
            *resources.rotation = slot;
    }
}

static bool choose_search(struct resources resources, struct target *target, struct round *round) {
    round->hit_limit = SEARCH_HITS;
    struct watcher *owner = NULL;
    for (unsigned i = 0; i < target->user_count && !owner; i++)
        owner = enlist(resources, round, target->users[i].slot);
    if (!owner && !round->joint)
        return false;
    unsigned owners = round->watcher_count;
    enlist_others(resources, round, NULL, NEIGHBOURHOOD, 2);
    uint64_t roles = search_roles_left(target, resources.activity);
    for (unsigned i = owners; i < round->watcher_count; i++)
        roles &= ~resources.activity->threads[round->watchers[i].slot].role;
    enlist_others(resources, round, &roles, UINT64_MAX, ROUND_THREADS);
    /* Threads of one role can still differ, so later searches spread out. */
    unsigned wanted = target->searches ? ROUND_THREADS : LEAST_SEARCHERS;
    enlist_others(resources, round, NULL, UINT64_MAX, wanted - MIN(wanted, round->watcher_count));
    for (unsigned i = 0; i < round->watcher_count; i++) {
        struct watcher *watcher = &round->watchers[i];
        const struct user *user = target_user(target, watcher->slot);
        watcher->is_user = watcher == owner;
        if (watcher == owner && target->user_count == 1)
            add_words(round, watcher, word_bit(user->word), PRESENCE_HITS);
        else
            watch_words(round, watcher, round->words, user);
        watcher->is_user &= !user || (watcher_words(round, watcher) & user->words);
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
    word_set words = 0, known = 0;
    const struct user *remote = target_user(target, OTHER_PROCESS);
    round->hit_limit = MEASURE_HITS;
    if (remote)
        words = word_bit(remote->word);
    for (unsigned pass = 0; pass < PASSES; pass++) {
        for (unsigned i = 0; i < target->user_count && round->watcher_count < MEASURED_USERS; i++) {
            const struct user *user = &target->users[(i + target->measures) % target->user_count];
            word_set more = words | word_bit(user->word);
            known |= user->words;
            if ((pass != ANYONE && user->wrote != (pass == ANY_WRITER)) ||
                (unsigned)__builtin_popcount(more) > most || !enlist(resources, round, user->slot))
                continue;
            words = more;
            round->words |= word_bit(user->word);
            if (pass != ANYONE)
                break;
        }
    }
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
    uint64_t time = OVERLAP_TIME;
    for (unsigned i = 0; i < (round->joint ? target->user_count : 2U); i++) {
        const struct user *user =
            round->joint ? &target->users[i] : target_user(target, target->pair[i]);
        struct watcher *watcher = user ? enlist(resources, round, user->slot) : NULL;
        if (!watcher)
            continue;
        watcher->is_user = true;
        round->words |= word_bit(user->word);
        if (target->sparse && user->instruction && !round->joint)
            add_breakpoint(watcher, BREAK_ON_EXECUTION, user->instruction, 0);
        else
            add_words(round, watcher, word_bit(user->word), 0);
        time = watcher->short_of_cpus ? PREEMPTION_TIME : time;
        if (round->watcher_count == 2)
            break;
    }
    unsigned traps = (unsigned)(time / MAX(resources.trap_time, 1));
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
    if (round->kind == ROUND_SHORT_LIVED)
        enlist_others(resources, round, NULL, UINT64_MAX, ROUND_THREADS);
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
