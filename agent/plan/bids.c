#include "agent/plan/bids.h"

#define SUSPECT_BONUS 8
/* Short-lived objects are only worth watching at once. */
#define FRESH_FOR (2 * MILLISECOND)
#define FRESH_BONUS 4
/* Searches that find nothing come further and further apart, by this much of the line's time. */
#define SEARCH_SPACING (4 * MILLISECOND)

#define COSTLY_SAMPLES 3
#define COSTLY_SHARE DEFAULT_LEAST_SHARE
#define LARGE_SHARE (MOST_UNJUDGED_SHARE * 2 / 3)
#define MEASURES_TO_JUDGE 4
/* After so many rounds, what is still unjudged loses its priority. */
#define MOST_LINE_ROUNDS 6
#define MOST_SUSPECT_ROUNDS 12
#define MOST_POOL_ROUNDS 24

/* What some sampled time weighs, as a share of the process's time. It counts for more if it is much
 * of its threads' own, of which there are `threads` like the one in `slot`. */
static double share_of(const struct planner *planner, uint64_t time, unsigned threads,
                       unsigned slot) {
    uint64_t least = COSTLY_SAMPLES * budget_period(planner->budget);
    double share = time < least ? 0 : (double)time / (double)planner->budget->sampled_time;
    if (slot == OTHER_PROCESS || time < least * threads)
        return share;
    uint64_t own = MAX(planner->activity.threads[slot].sampled_time * threads, time);
    return MAX(share, (double)time / (double)own / THREAD_SHARE_RATIO);
}

static double share_at_site(const struct planner *planner, const struct site *site, uint64_t time) {
    return share_of(planner, time, (unsigned)MAX(__builtin_popcountll(site->slots_seen), 1),
                    site->slot);
}

/* One more than the analyzer needs, since it may not accept them all. */
static bool is_settled(const struct site_lines *lines) {
    return lines && lines->judged > LEAST_POOLED_LINES;
}

/* `share` is the line's own, and `pooled` that of its site's like lines while those are unsettled.
 */
static enum priority priority_of_suspect(const struct target *target, double share, double pooled) {
    bool costly = MAX(share, pooled) >= COSTLY_SHARE;
    if (target->follow_up)
        return costly ? PRIORITY_FIRST : PRIORITY_UNFINISHED;
    if (!costly || target_warmth(target) == WARMTH_COLD || target->measures >= MEASURES_TO_JUDGE ||
        target->rounds >= MOST_SUSPECT_ROUNDS)
        return PRIORITY_ROUTINE;
    if (!target->measures)
        return PRIORITY_FIRST;
    return share >= LARGE_SHARE && !target->searches ? PRIORITY_LARGE : PRIORITY_URGENT;
}

static enum priority own_priority(const struct planner *planner, const struct target *target,
                                  const struct site *site, const struct site_lines *lines) {
    double share = share_of(planner, target->entry.time, target->user_count, target->users[0].slot);
    double pooled = lines && !is_settled(lines) ? share_at_site(planner, site, lines->time) : 0;
    /* Its site's judged lines speak for it, unless it stands out. */
    if (is_settled(lines) &&
        (double)target->entry.time < MOST_UNJUDGED_SHARE * (double)planner->budget->sampled_time)
        share = 0;
    if (target_is_suspect(target))
        return priority_of_suspect(target, share, pooled);
    if (target->follow_up)
        return MAX(share, pooled) >= LARGE_SHARE ? PRIORITY_FOLLOW_UP : PRIORITY_UNFINISHED;
    if (target->unwatched_time < target->searches * SEARCH_SPACING)
        return PRIORITY_NONE;
    if (share < COSTLY_SHARE || target->rounds >= MOST_LINE_ROUNDS)
        return PRIORITY_ROUTINE;
    if (!target->searches)
        return share >= LARGE_SHARE ? PRIORITY_LARGE : PRIORITY_URGENT;
    /* The analyzer knows the roles better, and may find one that the first search missed. */
    return share >= LARGE_SHARE && target->searches == 1 ? PRIORITY_URGENT : PRIORITY_ROUTINE;
}

static enum priority pool_priority(const struct planner *planner, const struct site *site,
                                   const struct site_lines *lines) {
    double share = share_at_site(planner, site, lines->time);
    if (is_settled(lines) || lines->rounds >= MOST_POOL_ROUNDS || share < COSTLY_SHARE)
        return PRIORITY_ROUTINE;
    return share >= LARGE_SHARE ? PRIORITY_LARGE : PRIORITY_URGENT;
}

/* Large sites take turns, so that a short run reaches all of them. */
static uint64_t score_in_turn(uint64_t rounds, uint64_t score) {
    enum { SCORE_BITS = 48 };
    return (MOST_POOL_ROUNDS - MIN(rounds, MOST_POOL_ROUNDS)) << SCORE_BITS | score;
}

/* A line earns a round by its own time, or as one of the many that a costly instruction uses. */
static struct bid bid_of_line(struct planner *planner, struct target *target) {
    const struct site *site = targets_find_site(&planner->targets, target->instruction);
    const struct site_lines *lines = site ? &site->lines[target_warmth(target)] : NULL;
    struct bid bid = {own_priority(planner, target, site, lines),
                      target->unwatched_time / (1 + target->rounds), target, NULL};
    if (target_is_suspect(target) && target_warmth(target) != WARMTH_COLD)
        bid.score *= SUSPECT_BONUS;
    if (lines && !target->rounds) {
        bid.priority = MAX(bid.priority, pool_priority(planner, site, lines));
        bid.score += lines->unwatched_time / (1 + lines->rounds);
    }
    if (target->entry.last_seen + FRESH_FOR > planner->targets.now)
        bid.score *= FRESH_BONUS;
    if (bid.priority == PRIORITY_LARGE)
        bid.score = score_in_turn(lines ? lines->rounds : 0, bid.score);
    return bid;
}

static struct bid bid_of_site(const struct planner *planner, struct site *site) {
    struct bid bid = {PRIORITY_ROUTINE, site->unresolved_time * FRESH_BONUS / (1 + site->rounds),
                      NULL, site};
    double share = share_at_site(planner, site, site->entry.time);
    if (site->rounds >= MOST_LINE_ROUNDS || share < COSTLY_SHARE)
        return bid;
    bid.priority = PRIORITY_URGENT;
    if (share >= LARGE_SHARE && !is_settled(&site->lines[WARMTH_COLD])) {
        bid.priority = PRIORITY_LARGE;
        bid.score = score_in_turn(2 * site->rounds, bid.score);
    }
    return bid;
}

static bool has_free_user(const struct planner *planner, const struct target *target) {
    for (unsigned i = 0; i < target->user_count; i++) {
        if (activity_is_free(&planner->activity, target->users[i].slot))
            return true;
    }
    return false;
}

/* An open question outlasts a wait for credit, or the rounds spent on it would be wasted. */
static bool line_is_due(const struct planner *planner, const struct target *target) {
    if (target->in_round ||
        (target->shared ? planner->joint_rounds == JOINT_NONE : planner->activity.active < 2))
        return false;
    if (target->follow_up && target->entry.kept_until > planner->targets.now)
        return true;
    return target->unwatched_time &&
           activity_is_recent(&planner->activity, target->entry.last_seen);
}

static bool site_is_due(const struct planner *planner, const struct site *site) {
    return site->unresolved_time && activity_is_free(&planner->activity, site->slot) &&
           activity_is_recent(&planner->activity, site->entry.last_seen);
}

static bool beats(struct bid bid, struct bid best, enum priority least) {
    return bid.priority >= least &&
           (bid.priority != best.priority ? bid.priority > best.priority : bid.score > best.score);
}

static enum priority least_priority(const struct budget *budget) {
    double left = budget_credit_left(budget);
    if (left > 0.25)
        return left > 0.5 ? PRIORITY_ROUTINE : PRIORITY_URGENT;
    return left > 0 ? PRIORITY_LARGE : PRIORITY_FIRST;
}

struct bid bids_find_best(struct planner *planner) {
    struct targets *targets = &planner->targets;
    enum priority least = least_priority(planner->budget);
    struct bid best = {0};
    for (struct target *target = targets->lines; target < targets->lines + COUNT_OF(targets->lines);
         target++) {
        bool yields = target->shared && planner->joint_rounds != JOINT_ANY;
        struct bid bid = line_is_due(planner, target) ? bid_of_line(planner, target) : best;
        if (beats(bid, best, yields ? MAX(least, PRIORITY_URGENT) : least) &&
            has_free_user(planner, target))
            best = bid;
    }
    for (struct site *site = targets->sites; site < targets->sites + COUNT_OF(targets->sites);
         site++) {
        struct bid bid = site_is_due(planner, site) ? bid_of_site(planner, site) : best;
        if (beats(bid, best, least))
            best = bid;
    }
    return best;
}
