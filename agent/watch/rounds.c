#include "agent/watch/rounds.h"

#include "agent/watch/board.h"
#include "common/perf/calibration.h"
#include "common/perf/refusal.h"

#include <errno.h>
#include <unistd.h>

#define ACTIVE_PERIODS 25
/* More threads give samples enough without a burst. */
#define MOST_BURST_THREADS 32
#define PATH_HITS 8
#define QUICK_TRAP (4 * MICROSECOND)
/* Longer than a busy collector's tick, so that all of them read a notice in time. */
#define NOTICE_LEAD (22 * MILLISECOND)
#define LONGEST_ROUND (24 * MILLISECOND)

static void note_refusal(struct rounds *rounds, int error) {
    char explanation[EXPLANATION_SIZE];
    refusal_explain(REFUSED_WATCHPOINT, error, explanation);
    output_problem(rounds->roster->output, PROBLEM_WATCHPOINTS_REFUSED, explanation);
}

void rounds_init(struct rounds *rounds, struct roster *roster, struct functions *functions) {
    rounds->functions = functions;
    rounds->roster = roster;
    rounds->budget = &roster->subject->budget;
    rounds->targets.line_size = roster->subject->settings.line_size;
    rounds->targets.watchpoints = MOST_WATCHPOINTS;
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
    if (cost >= 0)
        rounds->targets.watchpoints = (uint8_t)(watchpoint_count() ?: 1);
    return cost >= 0;
}

void rounds_charge_hit(struct rounds *rounds, const struct tracee *tracee) {
    rounds->budget->credit -= (int64_t)rounds->trap_time;
    rounds->hit_by_several |= rounds->hits && tracee != rounds->last_hitter;
    rounds->last_hitter = tracee;
    rounds->hits++;
}

struct routes *rounds_routes_of(struct rounds *rounds, const struct tracee *tracee) {
    for (unsigned i = 0; rounds->for_paths && i < rounds->watcher_count; i++) {
        if (rounds->watchers[i].tracee == tracee)
            return &rounds->watchers[i].routes;
    }
    return NULL;
}

static void enlist(struct rounds *rounds, unsigned slot, uint64_t now) {
    struct tracee *tracee = &rounds->roster->tracees[slot % MOST_THREADS];
    if (slot == OTHER_PROCESS || !tap_is_open(&tracee->tap) ||
        tracee->last_active + ACTIVE_PERIODS * tracee->tap.ring.period < now ||
        rounds->watcher_count == ROUND_THREADS)
        return;
    for (unsigned i = 0; i < rounds->watcher_count; i++) {
        if (rounds->watchers[i].tracee == tracee)
            return;
    }
    rounds->watchers[rounds->watcher_count++] =
        (struct watcher){.tracee = tracee, .words = target_words(&rounds->target, slot)};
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
    bool has_company = rounds->watcher_count > 1 || rounds->roster->map->shared.count;
    if (rounds->target.kind == BREAK_ON_EXECUTION && !rounds->target.elusive)
        rounds->watcher_count = MIN(users, 2);
    return rounds->target.shared ? rounds->watcher_count > 0 : users > 0 && has_company;
}

static bool add_event(struct rounds *rounds, struct watcher *watcher, enum breakpoint_kind kind,
                      uint64_t address, uint32_t stack_size) {
    const struct host_thread *thread =
        host_thread_at((unsigned)(watcher->tracee - rounds->roster->tracees));
    bool on_own_stack = address >= thread->stack_low && address < thread->stack_high;
    int event = breakpoint_open(watcher->tracee->tid, kind, address, on_own_stack ? 0 : stack_size);
    if (event < 0) {
        /* EINVAL is for a wrongly guessed address outside user space. */
        if (event != -ESRCH && event != -EINVAL)
            note_refusal(rounds, -event);
        return false;
    }
    int error = tap_add_breakpoint(&watcher->tracee->tap, event);
    if (error) {
        if (error != -ESRCH)
            note_refusal(rounds, -error);
        close(event);
        return false;
    }
    watcher->events[watcher->event_count++] = event;
    return true;
}

static void add_words(struct rounds *rounds, struct watcher *watcher, word_set words) {
    for (unsigned word = 0; word < MOST_WORDS; word++) {
        if ((watcher->words & words & 1U << word) &&
            !add_event(rounds, watcher, BREAK_ON_ACCESS, rounds->target.address + word * WORD_SIZE,
                       SAMPLED_STACK_SIZE))
            watcher->words &= (word_set) ~(1U << word);
    }
}

static void prepare(struct rounds *rounds, struct watcher *watcher) {
    if (rounds->target.kind == BREAK_ON_EXECUTION) {
        /* The other threads may be at the same line by way of another instruction. */
        uint64_t own = watcher->tracee->last_instruction;
        if (rounds->target.elusive && own && own != rounds->target.address)
            add_event(rounds, watcher, BREAK_ON_EXECUTION, own, SAMPLED_STACK_SIZE);
        add_event(rounds, watcher, BREAK_ON_EXECUTION, rounds->target.address, SAMPLED_STACK_SIZE);
        return;
    }
    /* The words that the thread is known to use are armed last, and so at nearly the same time. */
    word_set own =
        target_words_of(&rounds->target, (unsigned)(watcher->tracee - rounds->roster->tracees));
    add_words(rounds, watcher, (word_set)~own);
    add_words(rounds, watcher, own);
}

/* Returns false if a thread's way to the line holds nothing more to learn. */
static bool prepare_for_paths(struct rounds *rounds, struct watcher *watcher) {
    const struct last_hit *hit = &watcher->tracee->last_hit;
    if (hit->word - rounds->target.address >= rounds->targets.line_size ||
        watcher->tracee->tap.ring.mapped_size < RING_SIZE)
        return false;
    struct routes routes = routes_choose(rounds->functions, hit, rounds->target.path_rounds);
    bool whole = routes.join.route_count || routes_lack_callers(hit);
    for (unsigned i = 0; whole && i < routes.join.route_count; i++)
        whole = add_event(rounds, watcher, BREAK_ON_EXECUTION, routes.join.routes[i], 0);
    watcher->routes = routes;
    watcher->words =
        whole && add_event(rounds, watcher, BREAK_ON_ACCESS, hit->word, DEEP_STACK_SIZE);
    return watcher->event_count;
}

/* Takes in what another process has posted, and returns the line if it is mapped here too. */
static struct target *target_on_board(struct rounds *rounds, const struct notice *notice,
                                      uint64_t now) {
    const struct shared_mapping *mapping = shared_mappings_find_offset(
        &rounds->roster->map->shared, notice->device, notice->inode, notice->offset);
    struct target *target = NULL;
    for (unsigned word = 0; mapping && word < rounds->targets.line_size / WORD_SIZE; word++) {
        uint64_t address = mapping->start + (notice->offset - mapping->offset) + word * WORD_SIZE;
        if (notice->words & 1U << word)
            target = targets_note(&rounds->targets,
                                  &(struct sighting){BREAK_ON_ACCESS, address, now, MILLISECOND,
                                                     OTHER_PROCESS, notice->written, true, 0});
    }
    return target;
}

static bool post_target(struct rounds *rounds, uint64_t now) {
    const struct target *target = &rounds->target;
    const struct shared_mapping *mapping =
        shared_mappings_find(&rounds->roster->map->shared, target->address, UINT64_MAX);
    if (!mapping)
        return false;
    struct notice notice = {now + NOTICE_LEAD,
                            mapping->device,
                            mapping->inode,
                            target->address - mapping->start + mapping->offset,
                            0,
                            target->written,
                            0};
    for (unsigned i = 0; i < target->user_count; i++)
        notice.words |= target->users[i].words;
    /* Without the board it still serves this process's own threads. */
    board_post(rounds->roster->output, notice);
    rounds->joint_time = rounds->last_notice = notice.time;
    return true;
}

static struct target *choose_target(struct rounds *rounds, uint64_t now) {
    struct notice notice;
    bool posted = rounds->roster->map->shared.count &&
                  board_read(rounds->roster->output, &notice) && notice.time > now &&
                  notice.time <= now + 2 * NOTICE_LEAD;
    struct target *target =
        posted && notice.time != rounds->last_notice ? target_on_board(rounds, &notice, now) : NULL;
    rounds->joint_time = target ? notice.time : 0;
    if (posted)
        rounds->last_notice = notice.time;
    if (!target)
        target = targets_choose(&rounds->targets, now, budget_period(rounds->budget),
                                budget_is_low(rounds->budget));
    /* The board holds one notice at a time. */
    return target && target->shared && posted && !rounds->joint_time ? NULL : target;
}

void round_open(struct rounds *rounds, uint64_t now) {
    if (!rounds->possible || rounds->watcher_count || rounds->budget->credit <= 0)
        return;
    struct target *target = choose_target(rounds, now);
    if (!target)
        return;
    rounds->target = *target;
    target->heat = 0;
    if (!choose_watchers(rounds, now) || (!rounds->trap_time && !calibrate(rounds))) {
        rounds->watcher_count = 0;
        return;
    }
    rounds->hits = 0;
    rounds->hit_by_several = false;
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    rounds->for_paths = false;
    if (!rounds->joint_time && target_wants_paths(target)) {
        for (unsigned i = 0; i < rounds->watcher_count; i++)
            rounds->for_paths |= prepare_for_paths(rounds, &rounds->watchers[i]);
        target->path_rounds++;
    }
    if (!rounds->for_paths && target->shared && !rounds->joint_time && !post_target(rounds, now))
        rounds->watcher_count = 0;
    target->rounds += !rounds->for_paths;
    for (unsigned i = 0; i < rounds->watcher_count && !rounds->for_paths; i++)
        prepare(rounds, &rounds->watchers[i]);
    rounds->budget->credit -= (int64_t)(clock_read(CLOCK_THREAD_CPUTIME_ID) - before);
    rounds->waiting = rounds->joint_time;
    if (!rounds->waiting)
        round_start(rounds);
}

static unsigned hit_limit(const struct rounds *rounds) {
    /* Processes cannot start as nearly together as threads, nor can threads where traps are quick.
     */
    return rounds->joint_time || rounds->trap_time < QUICK_TRAP ? ROUND_HITS * 3 / 2 : ROUND_HITS;
}

void round_start(struct rounds *rounds) {
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    rounds->waiting = false;
    rounds->start_time = time_now();
    /* Word by word, so that no thread uses up its hits before the others have begun. */
    for (unsigned event = 0; event < MOST_WATCHPOINTS; event++) {
        for (unsigned i = rounds->watcher_count; i-- > 0;) {
            const struct watcher *watcher = &rounds->watchers[i];
            unsigned unused = MOST_WATCHPOINTS - watcher->event_count;
            bool is_word = event == MOST_WATCHPOINTS - 1 && watcher->words;
            if (event >= unused)
                event_start(watcher->events[event - unused], !rounds->for_paths ? hit_limit(rounds)
                                                             : is_word          ? PATH_HITS
                                                                                : ROUTE_HITS);
        }
        if (event == MOST_WATCHPOINTS - 2)
            rounds->armed_time = time_now();
    }
    rounds->budget->credit -= (int64_t)(clock_read(CLOCK_THREAD_CPUTIME_ID) - before);
}

bool round_is_over(const struct rounds *rounds, uint64_t now) {
    for (unsigned i = 0; i < rounds->watcher_count; i++) {
        if (rounds->watchers[i].tracee->ended)
            return true;
    }
    uint64_t longest = target_is_suspect(&rounds->target) ? LONGEST_ROUND : LONGEST_ROUND / 2;
    return !rounds->waiting && (rounds->hits >= ROUND_HITS || now - rounds->start_time >= longest);
}

static void write_round(struct rounds *rounds) {
    struct roster *roster = rounds->roster;
    struct record record = {
        RECORD_WATCH,
        .watch = {.time = rounds->start_time,
                  .duration = time_now() - rounds->start_time,
                  .round = rounds->joint_time ? rounds->joint_time : rounds->start_time,
                  .hit_limit = hit_limit(rounds)}};
    if (rounds->target.kind == BREAK_ON_EXECUTION) {
        if (rounds->target.elusive)
            roster_add_record(roster, rounds->watchers[0].tracee, &record);
        return;
    }
    record.watch.line = rounds->target.address;
    record.watch.object = address_map_shared_object(roster->map, record.watch.line);
    for (unsigned i = 0; i < rounds->watcher_count; i++) {
        record.watch.words = rounds->watchers[i].words;
        if (record.watch.words)
            roster_add_record(roster, rounds->watchers[i].tracee, &record);
    }
}

void round_close(struct rounds *rounds) {
    if (!rounds->watcher_count)
        return;
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    for (unsigned i = 0; i < rounds->watcher_count; i++) {
        for (unsigned event = 0; event < rounds->watchers[i].event_count; event++)
            close(rounds->watchers[i].events[event]);
    }
    if (!rounds->waiting && !rounds->for_paths)
        write_round(rounds);
    if (rounds->target.kind == BREAK_ON_ACCESS && !rounds->waiting && !rounds->for_paths &&
        rounds->hits < ROUND_HITS / 2)
        targets_note_elusive(&rounds->targets, &rounds->target, time_now());
    if (rounds->hit_by_several && target_is_new_suspect(&rounds->target) &&
        rounds->roster->rings <= MOST_BURST_THREADS)
        budget_start_burst(rounds->budget, time_now());
    rounds->watcher_count = 0;
    rounds->waiting = false;
    rounds->budget->credit -= (int64_t)(clock_read(CLOCK_THREAD_CPUTIME_ID) - before);
}
