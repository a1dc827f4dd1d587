#include "agent/plan/planner.h"

#include "agent/plan/bids.h"
#include "agent/plan/outcome.h"
#include "agent/plan/ticks.h"
#include "agent/plan/watchers.h"

#define SETTLING_TIME (1500 * MICROSECOND)
#define LONGEST_TURN_IN_STEP (7 * MILLISECOND)
/* A program that runs for a tenth of a second must get its rounds too. */
#define EARLY_TICK (2 * MILLISECOND)
#define EARLY_SAMPLED_TIME (400 * MILLISECOND)
#define SEARCH_PATIENCE (3 * MILLISECOND)
#define MEASURE_PATIENCE (18 * MILLISECOND)
#define MOST_BIDS 6
/* More threads give samples enough without a burst. */
#define MOST_BURST_THREADS 32

void planner_init(struct planner *planner, struct budget *budget, uint64_t line_size) {
    planner->budget = budget;
    planner->watchpoints = MOST_WATCHPOINTS;
    planner->targets.line_size = line_size;
}

void planner_note_access(struct planner *planner, const struct seen_access *access) {
    struct target *target = access->address ? targets_note(&planner->targets, access) : NULL;
    if (!access->instruction || !access->weight)
        return;
    struct active_thread *thread = &planner->activity.threads[access->slot];
    struct site *site = targets_note_site(&planner->targets, access->instruction, access->time);
    thread->last_instruction = access->instruction;
    site->slot = (uint16_t)access->slot;
    site->slots_seen |= slot_bit(access->slot);
    site->entry.time += access->weight;
    if (!target || (site->short_lived && !site->streams))
        site->unresolved_time += access->weight;
    if (!target)
        return;
    thread->last_line = target->entry.address;
    site->lines[target_warmth(target)].time += access->weight;
    site->lines[target_warmth(target)].unwatched_time += access->weight;
}

void planner_charge(struct planner *planner, const struct round *round, uint64_t time) {
    struct budget *budget = planner->budget;
    *(round && round->stride ? &budget->overlap_credit : &budget->credit) -= (int64_t)time;
}

void planner_note_hit(struct planner *planner, const struct round *round, unsigned slot,
                      const struct hit *hit, bool imprecise) {
    planner_charge(planner, round, planner->trap_time * (round ? MAX(round->stride, 1) : 1));
    if (!round || round->kind == ROUND_OVERLAP || round->kind == ROUND_PATHS)
        return;
    struct seen_access access = {
        .address = hit->kind == BREAK_ON_ACCESS ? hit->watched : hit->address,
        .instruction = hit->instruction,
        .time = hit->time,
        /* The samples that lack an address are dealt out among those that the instruction uses. */
        .weight = round->kind == ROUND_ADDRESSES ? round->weight / round->hit_limit : 0,
        .slot = slot,
        .write = hit->write};
    if (!access.address || (round->kind < ROUND_OVERLAP && hit->kind == BREAK_ON_EXECUTION))
        return;
    struct target *target = targets_note(&planner->targets, &access);
    struct site *site = hit->instruction && (access.weight || imprecise)
                            ? targets_note_site(&planner->targets, hit->instruction, hit->time)
                            : NULL;
    if (site && access.weight) {
        site->lines[target_warmth(target)].time += access.weight;
        site->lines[target_warmth(target)].unwatched_time += access.weight;
    } else if (site && target_is_suspect(target)) {
        site->slot = (uint16_t)slot;
        site->unresolved_time += MILLISECOND;
    }
}

void planner_tick(struct planner *planner, uint64_t now) {
    activity_tick(&planner->activity, now, budget_period(planner->budget));
    planner->targets.now = now;
    planner->targets.horizon = planner->activity.horizon;
}

uint64_t planner_round_tick(const struct planner *planner) {
    bool early = planner->budget->sampled_time < EARLY_SAMPLED_TIME;
    return MIN(MAX(planner->activity.turn / 4, early ? EARLY_TICK : SHORTEST_TICK), BUSY_TICK);
}

static bool wants_paths(const struct target *target) {
    enum { EARLY = 6, LATER_INTERVAL = 16 };
    return (target->overlaps || target->shared) && target->measures > 1 &&
           target->path_rounds <
               MIN(target->measures - 1, EARLY) + target->measures / LATER_INTERVAL;
}

/* A site's first tests may overdraw, or the lines that come up first could use all the credit. */
static bool may_test(struct planner *planner, const struct target *target) {
    const struct site *site = targets_find_site(&planner->targets, target->instruction);
    return budget_allows_overlap_test(planner->budget, site && site->tests < LEAST_TESTS);
}

static enum round_kind next_kind(struct planner *planner, struct target *target) {
    enum { MEASURES_TO_A_SEARCH = 8 };
    if (!target_is_suspect(target))
        return ROUND_SEARCH;
    if (outcome_wants_overlap_test(&planner->targets, target) && may_test(planner, target))
        return ROUND_OVERLAP;
    uint32_t search_rounds = target->rounds - target->measures;
    if (target->searches ? search_rounds * MEASURES_TO_A_SEARCH < target->measures
                         : search_rounds < target->measures)
        return ROUND_SEARCH;
    return wants_paths(target) ? ROUND_PATHS : ROUND_MEASURE;
}

static struct resources resources_of(struct planner *planner) {
    return (struct resources){&planner->activity, &planner->targets, planner->watchpoints,
                              planner->trap_time, &planner->rotation};
}

static uint64_t patience_of(enum round_kind kind, uint64_t turn) {
    if (kind == ROUND_OVERLAP)
        return MEASURE_PATIENCE + 3 * turn;
    bool awaits_sleepers = kind == ROUND_MEASURE || kind == ROUND_ADDRESSES;
    return (awaits_sleepers ? MEASURE_PATIENCE : SEARCH_PATIENCE) + turn * 3 / 2;
}

static void begin(const struct planner *planner, struct round *round, enum round_kind kind,
                  uint64_t address, uint64_t weight) {
    uint64_t turn = planner->activity.turn;
    round->kind = kind;
    round->address = address;
    round->line_size = planner->targets.line_size;
    round->weight = weight;
    round->number = round->start_time = 0;
    round->stride = round->watcher_count = round->hit_count = round->polls = 0;
    round->words = 0;
    round->joint = false;
    round->tested_instruction = 0;
    round->delay = (kind == ROUND_MEASURE || kind == ROUND_OVERLAP) && turn < LONGEST_TURN_IN_STEP
                       ? SETTLING_TIME
                       : 0;
    round->patience = patience_of(kind, turn);
}

static bool reserve(struct planner *planner, struct round *round, struct target *target) {
    struct site *site = target ? targets_find_site(&planner->targets, target->instruction) : NULL;
    if (site && round->stride) {
        site->testing = true;
        round->tested_instruction = site->entry.address;
    } else if (site && round->kind != ROUND_PATHS) {
        site->lines[target_warmth(target)].rounds++;
        site->lines[target_warmth(target)].unwatched_time = 0;
    }
    for (unsigned i = 0; i < round->watcher_count; i++)
        planner->activity.threads[round->watchers[i].slot].in_round = true;
    if (target) {
        target->in_round = true;
        target->entry.kept_until =
            planner->targets.now + round->patience + planner->activity.horizon;
    }
    return true;
}

static bool plan_line(struct planner *planner, struct target *target, struct round *round) {
    /* A line that cannot have a round now must not keep the others from theirs. */
    uint64_t weight = target->unwatched_time;
    target->unwatched_time = 0;
    target->follow_up = false;
    /* If the other users are idle, there may be new ones to find. */
    enum round_kind first = next_kind(planner, target);
    enum round_kind kinds[] = {first, first == ROUND_OVERLAP ? ROUND_MEASURE : ROUND_SEARCH,
                               ROUND_SEARCH};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        begin(planner, round, kinds[i], target->entry.address, weight);
        /* Its user has slept through a round, and must be seen for a search to count. */
        if (round->kind == ROUND_SEARCH && target->rounds && !target->hit)
            round->patience = patience_of(ROUND_MEASURE, planner->activity.turn);
        round->joint = target->shared && round->kind != ROUND_PATHS;
        target->path_rounds += round->kind == ROUND_PATHS;
        if (watchers_choose(resources_of(planner), target, round))
            return reserve(planner, round, target);
    }
    return false;
}

static bool plan_site(struct planner *planner, struct site *site, struct round *round) {
    begin(planner, round, site->short_lived && !site->streams ? ROUND_SHORT_LIVED : ROUND_ADDRESSES,
          site->entry.address, site->unresolved_time);
    site->unresolved_time = 0;
    return watchers_choose_for_site(resources_of(planner), site, round) &&
           reserve(planner, round, NULL);
}

static unsigned free_threads(const struct activity *activity) {
    unsigned count = 0;
    for (unsigned slot = 0; slot < activity->end && count < ROUND_THREADS; slot++)
        count += activity_is_free(activity, slot);
    return count;
}

bool planner_next(struct planner *planner, struct round *round) {
    /* A round with only the threads that are left over would show little. */
    if (budget_is_spent(planner->budget) ||
        free_threads(&planner->activity) < MAX(MIN(planner->activity.active, ROUND_THREADS), 1))
        return false;
    for (unsigned try = 0; try < MOST_BIDS; try++) {
        struct bid bid = bids_find_best(planner);
        if (bid.priority == PRIORITY_NONE)
            break;
        if (bid.target ? plan_line(planner, bid.target, round)
                       : plan_site(planner, bid.site, round))
            return true;
    }
    return false;
}

struct invitation planner_invite(struct planner *planner, const struct round *round) {
    struct target *target = targets_find(&planner->targets, round->address);
    const struct user *user =
        round->watcher_count ? target_user(target, round->watchers[0].slot) : NULL;
    return (struct invitation){round->kind, round->words, user ? user->word : 0,
                               user && user->written_words};
}

bool planner_join(struct planner *planner, uint64_t line, struct invitation invitation,
                  struct round *round) {
    const struct budget *budget = planner->budget;
    uint64_t words = planner->targets.line_size / WORD_SIZE;
    if (invitation.kind > ROUND_OVERLAP || invitation.used_word >= words ||
        invitation.words >> words ||
        (unsigned)__builtin_popcountll(invitation.words) > planner->watchpoints ||
        (invitation.kind == ROUND_OVERLAP ? !budget_allows_overlap_test(budget, true)
                                          : budget_is_spent(budget)))
        return false;
    struct target *target = targets_note(
        &planner->targets, &(struct seen_access){.address = line + invitation.used_word * WORD_SIZE,
                                                 .time = planner->targets.now,
                                                 .slot = OTHER_PROCESS,
                                                 .write = invitation.written,
                                                 .shared = true});
    begin(planner, round, (enum round_kind)invitation.kind, line, 0);
    round->joint = true;
    round->words = (word_set)invitation.words;
    return watchers_choose(resources_of(planner), target, round) && reserve(planner, round, target);
}

void planner_finish(struct planner *planner, struct round *round) {
    for (unsigned i = 0; i < round->watcher_count; i++) {
        const struct watcher *watcher = &round->watchers[i];
        struct active_thread *thread = &planner->activity.threads[watcher->slot];
        thread->in_round = false;
        thread->short_of_cpus = watcher->short_of_cpus;
    }
    if (outcome_apply(&planner->targets, &planner->activity, round, planner->watchpoints,
                      planner->trap_time) &&
        planner->activity.active <= MOST_BURST_THREADS)
        budget_start_burst(planner->budget, planner->targets.now);
}
