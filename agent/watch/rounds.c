#include "agent/watch/rounds.h"

#include "agent/plan/ticks.h"
#include "agent/watch/board.h"
#include "agent/watch/breakpoints.h"

#include <unistd.h>

#define PATH_HITS 8
/* A collector that is sampling reads the board this often, and more often in its first moments. */
#define BOARD_TICK (20 * MILLISECOND)
#define EARLY_BOARD_TICK (4 * MILLISECOND)
#define TICKS_IN_AGE 20
#define NOTICE_MARGIN (2 * MILLISECOND)

#define EACH_ROUND(round, rounds)                                                                  \
    for (__typeof__ (&(rounds)->open[0])(round) = (rounds)->open;                                  \
         (round) < (rounds)->open + MOST_ROUNDS; (round)++)

void rounds_init(struct rounds *rounds, struct roster *roster, struct functions *functions) {
    rounds->functions = functions;
    rounds->roster = roster;
    rounds->start_time = time_now();
    planner_init(&rounds->planner, &roster->subject->budget, roster->subject->settings.line_size);
    rounds->possible = roster->subject->settings.watchpoints;
    if (!rounds->possible)
        output_problem(roster->output, PROBLEM_WATCHPOINTS_REFUSED, "watchpoints is set to false");
}

void rounds_follow_threads(struct rounds *rounds, uint64_t now) {
    for (unsigned slot = 0; slot < rounds->roster->end; slot++) {
        const struct tracee *tracee = &rounds->roster->tracees[slot];
        activity_set_thread(&rounds->planner.activity, slot,
                            tap_is_open(&tracee->tap) && !tracee->ended ? tracee->id : 0, now);
    }
}

struct watch *rounds_watch_of(struct rounds *rounds, const struct tracee *tracee, uint64_t time) {
    EACH_ROUND (round, rounds) {
        for (unsigned i = 0; round->state == ROUND_RUNNING && i < round->plan.watcher_count; i++) {
            if (round->watches[i].tracee == tracee && time >= round->plan.start_time)
                return &round->watches[i];
        }
    }
    return NULL;
}

static void charge_since(struct rounds *rounds, const struct open_round *round, uint64_t before) {
    planner_charge(&rounds->planner, &round->plan, clock_read(CLOCK_THREAD_CPUTIME_ID) - before);
}

static void close_watch(struct rounds *rounds, struct watch *watch) {
    const struct round *plan = &watch->round->plan;
    struct record record = {.type = RECORD_WATCH};
    if (!watch->tracee)
        return;
    breakpoints_close(rounds->roster->subject, watch);
    if (plan->start_time && round_describe(plan, watch->watcher, time_now(), &record.watch)) {
        if (record.watch.line)
            record.watch.object = address_map_shared_object(rounds->roster->map, record.watch.line);
        roster_add_record(rounds->roster, watch->tracee, &record);
    }
    watch->tracee->watched = false;
    watch->tracee = NULL;
}

/* A thread that has ended leaves its round at once, since its slot is about to be freed. */
static void close_round(struct rounds *rounds, struct open_round *round, bool whole) {
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    for (unsigned i = 0; i < round->plan.watcher_count; i++) {
        if (whole || round->plan.watchers[i].ended)
            close_watch(rounds, &round->watches[i]);
    }
    if (whole) {
        planner_finish(&rounds->planner, &round->plan);
        round->state = ROUND_UNUSED;
    }
    charge_since(rounds, round, before);
}

void rounds_close(struct rounds *rounds, uint64_t now, bool all) {
    EACH_ROUND (round, rounds) {
        if (round->state == ROUND_UNUSED)
            continue;
        breakpoints_poll(round, now);
        close_round(rounds, round, all || round_is_over(&round->plan, now));
    }
}

/* A thread gets no breakpoints if its way to the line holds nothing more to learn. */
static void plan_paths(struct rounds *rounds, struct watch *watch) {
    const struct round *plan = &watch->round->plan;
    struct watcher *watcher = watch->watcher;
    const struct last_hit *hit = &rounds->last_hits[watcher->slot];
    const struct target *target = targets_find(&rounds->planner.targets, plan->address);
    if (hit->word - plan->address >= plan->line_size ||
        watch->tracee->tap.ring.mapped_size < RING_SIZE)
        return;
    watch->routes = routes_choose(rounds->functions, hit, target->path_rounds - 1);
    if (!watch->routes.join.route_count && !routes_lack_callers(hit))
        return;
    for (unsigned i = 0; i < watch->routes.join.route_count; i++)
        watcher->breakpoints[watcher->breakpoint_count++] =
            (struct breakpoint){BREAK_ON_EXECUTION, watch->routes.join.routes[i], ROUTE_HITS};
    watcher->breakpoints[watcher->breakpoint_count++] =
        (struct breakpoint){BREAK_ON_ACCESS, hit->word, PATH_HITS};
}

/* `joint_time` is 0 if the round is this process's alone. */
static void open_round(struct rounds *rounds, struct open_round *round, uint64_t joint_time) {
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    for (unsigned i = 0; i < round->plan.watcher_count; i++) {
        struct watcher *watcher = &round->plan.watchers[i];
        round->watches[i] = (struct watch){
            .round = round, .watcher = watcher, .tracee = &rounds->roster->tracees[watcher->slot]};
        round->watches[i].tracee->watched = true;
        if (round->plan.kind == ROUND_PATHS)
            plan_paths(rounds, &round->watches[i]);
    }
    breakpoints_open(rounds, round);
    round->plan.number = joint_time;
    round->tries = 0;
    round->due_time = joint_time          ? joint_time
                      : round->plan.delay ? time_now() + round->plan.delay
                                          : 0;
    round->state = ROUND_WAITING;
    charge_since(rounds, round, before);
}

static void start_round(struct rounds *rounds, struct open_round *round) {
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    breakpoints_start(round);
    round->plan.number = round->plan.number ? round->plan.number : round->plan.start_time;
    round->state = round->plan.start_time ? ROUND_RUNNING : ROUND_WAITING;
    round->due_time = time_now() + RETRY_TIME;
    charge_since(rounds, round, before);
    if (!round->plan.start_time && (round->plan.joint || ++round->tries == MOST_START_TRIES))
        close_round(rounds, round, true);
}

static uint64_t board_tick(const struct rounds *rounds, uint64_t now) {
    return MIN(MAX((now - rounds->start_time) / TICKS_IN_AGE, EARLY_BOARD_TICK), BOARD_TICK);
}

/* Returns the time of the notice. Without the board, the round still serves this process. */
static uint64_t announce(struct rounds *rounds, const struct round *plan, uint64_t now) {
    const struct shared_mapping *mapping =
        shared_mappings_find(&rounds->roster->map->shared, plan->address, UINT64_MAX);
    if (!mapping)
        return 0;
    rounds->last_notice = now + board_tick(rounds, now) + NOTICE_MARGIN;
    board_post(rounds->roster->output,
               (struct notice){.time = rounds->last_notice,
                               .device = mapping->device,
                               .inode = mapping->inode,
                               .offset = plan->address - mapping->start + mapping->offset,
                               .invitation = planner_invite(&rounds->planner, plan)});
    return rounds->last_notice;
}

/* Returns false if the board is free for a notice of this process's own. */
static bool answer_notice(struct rounds *rounds, uint64_t now) {
    struct notice notice;
    const struct shared_mappings *mappings = &rounds->roster->map->shared;
    if (!mappings->count || !board_read(rounds->roster->output, &notice) || notice.time <= now ||
        notice.time > now + 2 * BOARD_TICK)
        return false;
    const struct shared_mapping *mapping =
        notice.time == rounds->last_notice
            ? NULL
            : shared_mappings_find_offset(mappings, notice.device, notice.inode, notice.offset);
    rounds->last_notice = notice.time;
    if (!mapping || (!rounds->planner.trap_time && !breakpoints_calibrate(rounds)))
        return true;
    rounds_close(rounds, now, true);
    if (planner_join(&rounds->planner, mapping->start + (notice.offset - mapping->offset),
                     notice.invitation, &rounds->open[0].plan))
        open_round(rounds, &rounds->open[0], notice.time);
    return true;
}

/* Each round may take this many descriptors, beyond the first, for which the roster leaves room. */
static unsigned most_rounds(const struct roster *roster) {
    enum { KEPT_FREE = 16 };
    unsigned used = roster->rings * roster->plan.count + KEPT_FREE;
    unsigned limit = (unsigned)getdtablesize();
    return MAX((limit - MIN(limit, used)) / (ROUND_THREADS * MOST_WATCHPOINTS), 1);
}

void rounds_open(struct rounds *rounds, uint64_t now) {
    struct planner *planner = &rounds->planner;
    planner_tick(planner, now);
    if (!rounds->possible)
        return;
    planner->joint_rounds = answer_notice(rounds, now) || now < rounds->last_notice   ? JOINT_NONE
                            : now < rounds->last_notice + 2 * board_tick(rounds, now) ? JOINT_URGENT
                                                                                      : JOINT_ANY;
    EACH_ROUND (round, rounds) {
        if (round->state != ROUND_UNUSED)
            continue;
        if ((round > rounds->open && round - rounds->open >= most_rounds(rounds->roster)) ||
            !planner_next(planner, &round->plan))
            break;
        if (!planner->trap_time) {
            /* The plan depends on what this finds, so it is made again. */
            breakpoints_calibrate(rounds);
            planner_finish(planner, &round->plan);
            if (!planner->trap_time || !planner_next(planner, &round->plan))
                break;
        }
        open_round(rounds, round, round->plan.joint ? announce(rounds, &round->plan, now) : 0);
        planner->joint_rounds = round->plan.joint ? JOINT_NONE : planner->joint_rounds;
    }
    rounds_start_due(rounds, now);
}

uint64_t rounds_due_time(const struct rounds *rounds) {
    uint64_t time = 0;
    EACH_ROUND (round, rounds) {
        if (round->state == ROUND_WAITING && (!time || round->due_time < time))
            time = round->due_time;
    }
    return time;
}

void rounds_start_due(struct rounds *rounds, uint64_t now) {
    EACH_ROUND (round, rounds) {
        if (round->state == ROUND_WAITING && round->due_time <= now)
            start_round(rounds, round);
    }
}

uint64_t rounds_tick_length(const struct rounds *rounds, uint64_t now, bool sampling) {
    uint64_t length =
        sampling && rounds->roster->map->shared.count ? board_tick(rounds, now) : UINT64_MAX;
    EACH_ROUND (round, rounds) {
        if (round->state == ROUND_RUNNING)
            length = MIN(length, planner_round_tick(&rounds->planner));
    }
    return length;
}
