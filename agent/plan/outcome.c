#include "agent/plan/outcome.h"

#include "agent/plan/search.h"

/* More than the analyzer asks for, since it sets some aside. A preemption counts twice. */
#define ENOUGH_OVERLAPS (2 * LEAST_OVERLAPS)
#define FIRST_TESTS 3
#define MOST_FOLLOW_UPS 16
#define FOLLOW_UP_PATIENCE (2 * SECOND)

bool outcome_wants_overlap_test(struct targets *targets, struct target *target) {
    enum { ROUNDS_TO_DOUBT_THE_SITE = 4, ROUNDS_BETWEEN_LATER_TESTS = 16 };
    const struct site *site = targets_find_site(targets, target->instruction);
    if (!target->disjoint_rounds || !target->measures || (site && site->testing) ||
        target->overlaps >= ENOUGH_OVERLAPS ||
        target->tests >= MIN(target->disjoint_rounds, FIRST_TESTS) +
                             target->disjoint_rounds / ROUNDS_BETWEEN_LATER_TESTS)
        return false;
    /* Whether threads take turns is up to their code, so one line answers for a site's others. */
    if (site && (site->overlaps >= ENOUGH_OVERLAPS || site->tests >= 2 * FIRST_TESTS))
        return target->disjoint_rounds >= ROUNDS_TO_DOUBT_THE_SITE && !target->tests &&
               !target->short_of_cpus && !target->overlaps;
    return true;
}

static unsigned busiest_word(const struct watcher *watcher) {
    unsigned busiest = 0;
    for (unsigned word = 1; word < MOST_WORDS; word++)
        busiest = watcher->word_hits[word] > watcher->word_hits[busiest] ? word : busiest;
    return busiest;
}

/* What a watcher's hits say of its thread, apart from which words it is known to use. */
static struct user user_seen(const struct round *round, const struct watcher *watcher,
                             uint64_t trap_time) {
    uint64_t gap = (watcher->last.ran - MIN(watcher->last.ran, watcher->first_ran)) / watcher->hits;
    bool sparse =
        watcher->hits <= round->hit_limit && (double)gap > SPARSE_TRAPS * (double)trap_time;
    return (struct user){.instruction = watcher->busy_instruction,
                         .resume = watcher->spent ? watcher->busy_resume : 0,
                         .gap = sparse ? (uint32_t)MIN(gap, LEAST_EXPOSURE) : 0,
                         .slot = (uint16_t)watcher->slot,
                         .word = (uint8_t)busiest_word(watcher)};
}

static void update_users(struct target *target, const struct round *round, uint64_t trap_time) {
    for (const struct watcher *watcher = round->watchers;
         watcher < round->watchers + round->watcher_count; watcher++) {
        struct user *user = target_user(target, watcher->slot);
        if (!user || !watcher->hits)
            continue;
        struct user seen = user_seen(round, watcher, trap_time);
        user->instruction = seen.instruction;
        user->resume = seen.resume;
        user->gap = seen.gap;
        if (watcher_words(round, watcher) & 1U << user->word)
            user->word = seen.word;
    }
}

static bool keep_apart(const struct watcher *a, const struct watcher *b) {
    return a->hits && b->hits && (a->wrote || b->wrote) &&
           (!(a->busiest_bytes & b->bytes) || !(b->busiest_bytes & a->bytes)) &&
           !are_pinned_together(a->pinned_cpu, b->pinned_cpu);
}

/* In a joint round the other party's hits cannot be seen, so it is taken at its word. */
static bool find_pair(struct target *target, const struct round *round, uint64_t trap_time) {
    const struct user *remote = target_user(target, OTHER_PROCESS);
    bool found = false;
    for (const struct watcher *a = round->watchers; a < round->watchers + round->watcher_count;
         a++) {
        if (remote && a->spent && target->written && !found) {
            target->short_of_cpus = a->short_of_cpus;
            found = true;
        }
        for (const struct watcher *b = round->watchers; b < a; b++) {
            if (!keep_apart(a, b) || (found && !(a->spent && b->spent)))
                continue;
            target->pair[0] = user_seen(round, a, trap_time);
            target->pair[1] = user_seen(round, b, trap_time);
            target->short_of_cpus = a->short_of_cpus || b->short_of_cpus;
            found = true;
        }
    }
    return found;
}

static unsigned count_overlaps(struct target *target, struct round *round, uint64_t trap_time) {
    struct overlap_thread threads[ROUND_THREADS];
    for (unsigned i = 0; i < round->watcher_count; i++) {
        const struct watcher *watcher = &round->watchers[i];
        threads[i] = (struct overlap_thread){
            .trap_time = (double)(watcher->trap_time ? watcher->trap_time : trap_time),
            .stride = round->stride,
            .pinned_cpu = watcher->pinned_cpu,
            .ready = watcher->ready};
    }
    overlap_find(round->hits, round->hit_count, threads);
    unsigned counts[OVERLAP_KINDS] = {0};
    for (const struct overlap_hit *hit = round->hits; hit < round->hits + round->hit_count; hit++)
        counts[hit->overlap] += hit->apart || hit->overlap >= OVERLAP_ALTERNATING;
    if (!round->stride)
        target->alternates = overlap_alternates(
            counts[OVERLAP_ALTERNATING] + counts[OVERLAP_ALTERNATING_ON_ONE_CPU], round->hit_count);
    return counts[OVERLAP_SIMULTANEOUS] + 2 * counts[OVERLAP_PREEMPTED] +
           (overlap_alternates(counts[OVERLAP_ALTERNATING], round->hit_count) ? LEAST_OVERLAPS : 0);
}

static bool user_stayed_away(const struct round *round) {
    const struct watcher *user = round->watchers;
    return user->is_user && !round->hit_count && user->ran >= LEAST_EXPOSURE;
}

static void finish_search(const struct targets *targets, struct target *target, struct site *site,
                          const struct activity *activity, const struct round *round,
                          unsigned watchpoints) {
    bool gone = user_stayed_away(round);
    bool completed =
        !gone && search_advance(targets, activity, target, round, watchpoints) && target->hit;
    target->searches += completed;
    target->follow_up =
        !target->searches && !gone && target->entry.time && target->rounds < MOST_FOLLOW_UPS;
    if (!site)
        return;
    site->lines[WARMTH_COLD].judged +=
        target->rounds == 1 && gone && target_warmth(target) == WARMTH_COLD;
    site->lines[target_warmth(target)].judged += completed && target->searches == 1;
    if (!target->shared && (gone || round->watchers[0].hits))
        site->short_lived = gone;
}

static bool apply_to_line(struct targets *targets, const struct activity *activity,
                          struct round *round, unsigned watchpoints, uint64_t trap_time) {
    struct target *target = targets_find(targets, round->address);
    if (!target)
        return false;
    target->in_round = false;
    struct site *site = targets_find_site(targets, target->instruction);

    target->unwatched_time += round->start_time ? 0 : round->weight;
    if (!round->start_time || round->kind == ROUND_PATHS)
        return false;
    bool is_test = round->kind == ROUND_OVERLAP,
         disjoint = !is_test && find_pair(target, round, trap_time);
    unsigned overlaps = is_test || disjoint ? count_overlaps(target, round, trap_time) : 0;
    target->overlaps += overlaps;
    target->tests += is_test;
    target->disjoint_rounds += disjoint;
    if (site) {
        site->overlaps += overlaps;
        site->tests += is_test;
    }
    if (is_test)
        return false;
    target->rounds++;
    target->hit |= round->hit_count || target->shared;
    target->measures += round->kind == ROUND_MEASURE;
    update_users(target, round, trap_time);
    if (round->kind == ROUND_SEARCH)
        finish_search(targets, target, site, activity, round, watchpoints);
    else if (site && target->measures == 1)
        site->lines[target_warmth(target)].judged++;
    /* Threads that seldom run together are seldom sampled at what they share. */
    bool matters =
        target->samples >= WARM_LINE_SAMPLES || target->short_of_cpus ||
        (site && site->lines[WARMTH_COLD].time >= WARM_LINE_SAMPLES * target->entry.time);
    target->follow_up |=
        disjoint && (!target->measures || (matters && outcome_wants_overlap_test(targets, target)));
    if (target->follow_up)
        target->entry.kept_until = targets->now + targets->horizon + FOLLOW_UP_PATIENCE;
    return disjoint && target->disjoint_rounds == 1;
}

static void apply_to_site(struct targets *targets, const struct round *round) {
    struct site *site = targets_find_site(targets, round->address);
    if (!site || !round->start_time)
        return;
    site->rounds++;
    if (round->kind == ROUND_SHORT_LIVED && round->watchers[0].spent)
        site->streams = round->watchers[0].repeats * 2 < round->watchers[0].hits;
}

bool outcome_apply(struct targets *targets, const struct activity *activity, struct round *round,
                   unsigned watchpoints, uint64_t trap_time) {
    struct site *tested = targets_find_site(targets, round->tested_instruction);
    if (tested)
        tested->testing = false;
    if (round->kind < ROUND_ADDRESSES)
        return apply_to_line(targets, activity, round, watchpoints, trap_time);
    apply_to_site(targets, round);
    return false;
}
