#include "agent/watch/breakpoints.h"

#include "agent/threads/scheduling.h"
#include "common/perf/calibration.h"
#include "common/perf/refusal.h"

#include <errno.h>
#include <unistd.h>

static void note_refusal(struct rounds *rounds, int error) {
    char explanation[EXPLANATION_SIZE];
    refusal_explain(REFUSED_WATCHPOINT, error, explanation);
    output_problem(rounds->roster->output, PROBLEM_WATCHPOINTS_REFUSED, explanation);
}

bool breakpoints_calibrate(struct rounds *rounds) {
    int64_t cost = watchpoint_measure_cost();
    if (cost < 0)
        note_refusal(rounds, (int)-cost);
    rounds->possible = cost >= 0 || cost == -ENOSPC || cost == -EMFILE;
    rounds->planner.trap_time = (uint64_t)MAX(cost, 0);
    if (cost >= 0)
        rounds->planner.watchpoints = watchpoint_count() ?: 1;
    return cost >= 0;
}

static uint32_t stack_size_for(const struct watch *watch, const struct breakpoint *breakpoint) {
    const struct host_thread *thread = host_thread_at(watch->watcher->slot);
    const struct round *plan = &watch->round->plan;
    if (plan->stride || (plan->address >= thread->stack_low && plan->address < thread->stack_high))
        return 0;
    if (plan->kind == ROUND_PATHS)
        return breakpoint->kind == BREAK_ON_ACCESS ? DEEP_STACK_SIZE : 0;
    /* This includes the one that times a trap, which must cost what the others do. */
    return SAMPLED_STACK_SIZE;
}

/* Returns a descriptor, or a negative errno. */
static int open_event(const struct watch *watch, const struct breakpoint *breakpoint) {
    struct perf_event_attr attributes =
        breakpoint_event(breakpoint->kind, breakpoint->address, stack_size_for(watch, breakpoint));
    unsigned stride = watch->round->plan.stride;
    attributes.sample_period = MAX(stride, 1);
    /* A second source of these records would double the count of switches. */
    attributes.context_switch = stride && !plan_records_switches(watch->tracee->tap.ring.plan);
    int event = event_open(&attributes, watch->tracee->tid, -1);
    int error = event < 0 ? event : tap_add_breakpoint(&watch->tracee->tap, event);
    if (error && event >= 0)
        close(event);
    return error ? error : event;
}

void breakpoints_open(struct rounds *rounds, struct open_round *round) {
    for (unsigned i = 0; i < round->plan.watcher_count; i++) {
        struct watch *watch = &round->watches[i];
        struct watcher *watcher = watch->watcher;
        unsigned opened = 0;
        for (unsigned j = 0; j < watcher->breakpoint_count; j++) {
            int event = open_event(watch, &watcher->breakpoints[j]);
            if (event >= 0) {
                watcher->breakpoints[opened] = watcher->breakpoints[j];
                watch->events[opened++] = event;
            } else if (event != -ESRCH && event != -EINVAL) {
                /* EINVAL is for a wrongly guessed address outside user space. */
                note_refusal(rounds, -event);
            }
        }
        /* A route that went unwatched would be taken for another. */
        if (opened < watcher->breakpoint_count)
            watch->routes.spent = true;
        watcher->breakpoint_count = opened;
    }
}

static uint64_t count_waits(const struct watch *watch) {
    const struct tap *tap = &watch->tracee->tap;
    return tap->ring.blocks + tap->second.blocks + host_thread_at(watch->watcher->slot)->yields;
}

bool watch_has_waited(const struct watch *watch) {
    return watch->round->plan.stride && count_waits(watch) != watch->waits;
}

void breakpoints_start(struct open_round *round) {
    struct round *plan = &round->plan;
    bool all_ready = true, short_of_cpus = false;
    for (struct watch *watch = round->watches; watch < round->watches + plan->watcher_count;
         watch++) {
        if (!watch->tracee)
            return;
        watch->waits = count_waits(watch);
        watch->watcher->ready = plan->stride && scheduling_state(watch->tracee->tid) == 'R';
        all_ready &= watch->watcher->ready;
        short_of_cpus |= watch->watcher->short_of_cpus;
    }
    /* Threads that share a CPU show an overlap only if both are ready, and the test is dear. */
    if (plan->stride && short_of_cpus && !all_ready)
        return;
    plan->start_time = time_now();
    /* Breakpoint by breakpoint, so that no thread uses up its hits before the others have begun. */
    for (unsigned step = 0; step < MOST_WATCHPOINTS; step++) {
        if (step == MOST_WATCHPOINTS - 1)
            round->armed_time = time_now();
        for (unsigned i = plan->watcher_count; i-- > 0;) {
            const struct watcher *watcher = &plan->watchers[i];
            unsigned unused = MOST_WATCHPOINTS - watcher->breakpoint_count;
            if (step >= unused)
                event_start(round->watches[i].events[step - unused],
                            watcher->breakpoints[step - unused].limit);
        }
    }
    /* Only now, so that no thread is taken to have been watched while it was not. */
    for (unsigned i = 0; i < plan->watcher_count; i++)
        round->watches[i].cpu_time =
            scheduling_cpu_time(round->watches[i].tracee->tid) ?: UINT64_MAX;
}

void breakpoints_poll(struct open_round *round, uint64_t now) {
    for (struct watch *watch = round->watches; watch < round->watches + round->plan.watcher_count;
         watch++) {
        struct watcher *watcher = watch->watcher;
        if (!watch->tracee)
            continue;
        watcher->ended = watch->tracee->ended;
        if (round->state != ROUND_RUNNING)
            continue;
        /* On a busy machine, a thread can end in the middle of a tick. */
        uint64_t cpu_time = watcher->ended ? 0 : scheduling_cpu_time(watch->tracee->tid);
        cpu_time = cpu_time ?: host_thread_at(watcher->slot)->cpu_time;
        watcher->ran = MAX(watcher->ran, cpu_time - MIN(cpu_time, watch->cpu_time));
        if (round_asks_if_asleep(&round->plan, watcher, now))
            watcher->asleep = scheduling_state(watch->tracee->tid) != 'R';
    }
}

static void ask_scheduler(const struct subject *subject, struct watch *watch) {
    uint64_t now = time_now();
    struct watcher *watcher = watch->watcher;
    struct scheduled *before = &watch->tracee->scheduled;
    if (host_sets_affinity || !subject->started_on_one_cpu)
        watcher->pinned_cpu = scheduling_only_cpu(watch->tracee->tid);
    struct scheduled after = {now, watch->cpu_time + watcher->ran,
                              scheduling_queue_time(watch->tracee->tid)};
    if (!after.queue_time)
        return;
    uint64_t since = before->time ? before->time : host_thread_at(watcher->slot)->start_time;
    watcher_note_waiting(watcher, now - MIN(now, since), after.cpu_time - before->cpu_time,
                         after.queue_time - before->queue_time);
    *before = after;
}

void breakpoints_close(const struct subject *subject, struct watch *watch) {
    const struct round *plan = &watch->round->plan;
    const struct watcher *watcher = watch->watcher;
    for (unsigned i = 0; i < watcher->breakpoint_count; i++)
        close(watch->events[i]);
    /* A lone user has no rival to wait for. */
    bool has_company = plan->joint || watcher->hits < plan->hit_count;
    if (watcher->hits && has_company && !watcher->ended && plan->kind <= ROUND_OVERLAP)
        ask_scheduler(subject, watch);
}
