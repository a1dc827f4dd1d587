#include "agent/collector/rounds.h"

#include "common/perf/calibration.h"
#include "common/perf/refusal.h"

#include <errno.h>
#include <unistd.h>

/* The credit starts full, for short runs. Half of it is kept for what turns up later. */
#define MOST_CREDIT ((int64_t)(20 * MILLISECOND))
#define CPU_TIME_PER_CREDIT 250
#define ACTIVE_PERIODS 25
#define LONGEST_ROUND (24 * MILLISECOND)

static void note_refusal(struct rounds *rounds, int error) {
    char explanation[EXPLANATION_SIZE];
    refusal_explain(REFUSED_WATCHPOINT, error, explanation);
    output_problem(rounds->roster->output, PROBLEM_WATCHPOINTS_REFUSED, explanation);
}

void rounds_init(struct rounds *rounds, struct roster *roster) {
    rounds->roster = roster;
    rounds->credit = MOST_CREDIT;
    rounds->possible = roster->subject->settings.watchpoints;
    if (!rounds->possible)
        output_problem(roster->output, PROBLEM_WATCHPOINTS_REFUSED, "watchpoints is set to false");
}

static bool calibrate(struct rounds *rounds) {
    int64_t cost = watchpoint_measure_cost();
    if (cost < 0)
        note_refusal(rounds, (int)-cost);
    rounds->possible = cost >= 0 || cost == -ENOSPC || cost == -EMFILE;
    rounds->trap_time = (uint64_t)MAX(cost, 0);
    return cost >= 0;
}

void rounds_earn(struct rounds *rounds, uint64_t cpu_time) {
    rounds->credit = MIN(rounds->credit + (int64_t)(cpu_time / CPU_TIME_PER_CREDIT), MOST_CREDIT);
}

void rounds_charge_hit(struct rounds *rounds) {
    rounds->credit -= (int64_t)rounds->trap_time;
    rounds->hits++;
}

static void enlist(struct rounds *rounds, unsigned slot, uint64_t now) {
    struct member *member = &rounds->roster->members[slot];
    if (!member->ring.control || member->last_active + ACTIVE_PERIODS * member->period < now ||
        rounds->watcher_count == ROUND_THREADS)
        return;
    for (unsigned i = 0; i < rounds->watcher_count; i++) {
        if (rounds->watchers[i].member == member)
            return;
    }
    rounds->watchers[rounds->watcher_count++] =
        (struct watcher){.member = member, .words = target_words(&rounds->target, slot)};
}

/* The target's own users come first. The other running threads take turns. */
static bool choose_watchers(struct rounds *rounds, uint64_t now) {
    for (unsigned i = 0; i < rounds->target.user_count; i++)
        enlist(rounds, rounds->target.users[i].slot, now);
    unsigned users = rounds->watcher_count, end = rounds->roster->end;
    for (unsigned seen = 0; seen < end && rounds->watcher_count < ROUND_THREADS; seen++) {
        rounds->next_slot = (rounds->next_slot + 1) % end;
        enlist(rounds, rounds->next_slot, now);
    }
    bool worthwhile = users > 0 && rounds->watcher_count > 1;
    if (rounds->target.kind == BREAK_ON_EXECUTION)
        rounds->watcher_count = MIN(users, 2);
    return worthwhile;
}

static bool add_event(struct rounds *rounds, struct watcher *watcher, uint64_t address) {
    int event = breakpoint_open(watcher->member->tid, rounds->target.kind, address);
    if (event < 0) {
        /* EINVAL is for a wrongly guessed address outside user space. */
        if (event != -ESRCH && event != -EINVAL)
            note_refusal(rounds, -event);
        return false;
    }
    if (!event_share_ring(event, watcher->member->event)) {
        close(event);
        return false;
    }
    watcher->events[watcher->event_count++] = event;
    return true;
}

static void add_words(struct rounds *rounds, struct watcher *watcher, uint8_t words) {
    for (unsigned word = 0; word < WORDS_PER_LINE; word++) {
        if ((watcher->words & words & 1U << word) &&
            !add_event(rounds, watcher, rounds->target.address + word * WORD_SIZE))
            watcher->words &= (uint8_t) ~(1U << word);
    }
}

static void prepare(struct rounds *rounds, struct watcher *watcher) {
    if (rounds->target.kind == BREAK_ON_EXECUTION) {
        add_event(rounds, watcher, rounds->target.address);
        return;
    }
    /* The words that the thread is known to use are armed last, and so at nearly the same time. */
    uint8_t own =
        target_words_of(&rounds->target, (unsigned)(watcher->member - rounds->roster->members));
    add_words(rounds, watcher, (uint8_t)~own);
    add_words(rounds, watcher, own);
}

void round_open(struct rounds *rounds, uint64_t now) {
    if (!rounds->possible || rounds->watcher_count || rounds->credit <= 0)
        return;
    struct target *target = targets_choose(&rounds->targets, now, rounds->credit < MOST_CREDIT / 2);
    if (!target)
        return;
    rounds->target = *target;
    target->heat = 0;
    if (!choose_watchers(rounds, now) || (!rounds->trap_time && !calibrate(rounds))) {
        rounds->watcher_count = 0;
        return;
    }
    target->rounds++;
    rounds->hits = 0;

    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    for (unsigned i = 0; i < rounds->watcher_count; i++)
        prepare(rounds, &rounds->watchers[i]);
    rounds->start_time = time_now();
    /* Word by word, so that no thread uses up its hits before the others have begun. */
    for (unsigned event = 0; event < ARCH_WATCHPOINTS; event++) {
        for (unsigned i = rounds->watcher_count; i-- > 0;) {
            const struct watcher *watcher = &rounds->watchers[i];
            unsigned unused = ARCH_WATCHPOINTS - watcher->event_count;
            if (event >= unused)
                event_start(watcher->events[event - unused], ROUND_HITS);
        }
    }
    rounds->credit -= (int64_t)(clock_read(CLOCK_THREAD_CPUTIME_ID) - before);
}

bool round_is_over(const struct rounds *rounds, uint64_t now) {
    for (unsigned i = 0; i < rounds->watcher_count; i++) {
        if (rounds->watchers[i].member->ended)
            return true;
    }
    uint64_t longest = target_is_suspect(&rounds->target) ? LONGEST_ROUND : LONGEST_ROUND / 2;
    return rounds->hits >= ROUND_HITS || now - rounds->start_time >= longest;
}

void round_close(struct rounds *rounds) {
    if (!rounds->watcher_count)
        return;
    struct roster *roster = rounds->roster;
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID), line = rounds->target.address;
    for (unsigned i = 0; i < rounds->watcher_count; i++) {
        for (unsigned event = 0; event < rounds->watchers[i].event_count; event++)
            close(rounds->watchers[i].events[event]);
    }
    if (rounds->target.kind == BREAK_ON_ACCESS) {
        struct record record = {RECORD_WATCH,
                                .watch = {.time = rounds->start_time,
                                          .duration = time_now() - rounds->start_time,
                                          .round = ++roster->subject->totals.rounds,
                                          .line = line,
                                          .object = address_map_shared_object(roster->map, line),
                                          .hit_limit = ROUND_HITS}};
        for (unsigned i = 0; i < rounds->watcher_count; i++) {
            record.watch.words = rounds->watchers[i].words;
            if (record.watch.words)
                roster_add_record(roster, rounds->watchers[i].member, &record);
        }
    }
    rounds->watcher_count = 0;
    rounds->credit -= (int64_t)(clock_read(CLOCK_THREAD_CPUTIME_ID) - before);
}
