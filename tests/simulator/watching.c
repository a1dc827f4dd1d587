#include "tests/simulator/watching.h"

#include "agent/plan/ticks.h"
#include "tests/simulator/traps.h"

#include <stdio.h>

#define PROC_READ_TIME (10.0 * MICROSECOND)
#define CALIBRATION_HITS 11
#define CALIBRATION_CALLS 12

#define EACH_ROUND(round, agent)                                                                   \
    for (__typeof__ (&(agent)->rounds[0])(round) = (agent)->rounds;                                \
         (round) < (agent)->rounds + MOST_ROUNDS; (round)++)

static bool is_running(const struct running_round *round) {
    return round->open && round->plan.start_time;
}

static bool is_waiting(const struct running_round *round) {
    return round->open && !round->plan.start_time;
}

struct running_round *watching_round_of(struct agent *agent, unsigned slot, uint64_t time,
                                        unsigned *watcher) {
    EACH_ROUND (round, agent) {
        for (*watcher = 0; is_running(round) && *watcher < round->plan.watcher_count; ++*watcher) {
            if (round->plan.watchers[*watcher].slot == slot && time >= round->plan.start_time)
                return round;
        }
    }
    return NULL;
}

bool watching_has_rounds(const struct agent *agent) {
    EACH_ROUND (round, agent) {
        if (is_running(round))
            return true;
    }
    return false;
}

uint64_t watching_due_time(const struct agent *agent) {
    uint64_t time = 0;
    EACH_ROUND (round, agent) {
        if (is_waiting(round) && (!time || round->due_time < time))
            time = round->due_time;
    }
    return time;
}

static void print_overlaps(const struct round *plan) {
    enum { MOST_PRINTED = 3 };
    static const char *const kinds[] = {"", "simultaneous", "preempted", "alternating",
                                        "alternating on one CPU"};
    for (unsigned i = 1, printed = 0; i < plan->hit_count && printed < MOST_PRINTED; i++) {
        const struct overlap_hit *hit = &plan->hits[i];
        if (!hit->overlap)
            continue;
        printed++;
        printf("%14sthread %u, %s: %lu ns after another's hit\n", "",
               plan->watchers[hit->thread].slot + 1, kinds[hit->overlap], hit->time - hit[-1].time);
    }
}

static void print_round(const struct agent *agent, const struct round *plan) {
    static const char *const kinds[] = {"search", "measure",   "overlap",
                                        "paths",  "addresses", "short-lived"};
    uint64_t now = agent->machine->now;
    printf("%9.3f ms  %s of %#lx, %.2f ms, stride %u, credit %ld us, %u active, %u rings\n",
           (double)(now - START_TIME) / MILLISECOND, kinds[plan->kind], plan->address,
           plan->start_time ? (double)(now - plan->start_time) / MILLISECOND : 0, plan->stride,
           agent->budget.credit / (int64_t)MICROSECOND, agent->planner.activity.active,
           agent->rings);
    for (unsigned i = 0; i < plan->watcher_count; i++) {
        const struct watcher *watcher = &plan->watchers[i];
        printf("%14sthread %u: words %02x, %u hits on bytes %016lx%s, ran %lu us, trap %lu ns%s\n",
               "", watcher->slot + 1, watcher_words(plan, watcher), watcher->hits,
               (uint64_t)watcher->bytes, watcher->wrote ? " (wrote)" : "",
               watcher->ran / MICROSECOND, watcher->trap_time,
               watcher->short_of_cpus ? ", short of CPUs" : "");
    }
    print_overlaps(plan);
}

static void ask_scheduler(struct agent *agent, struct running_round *round, unsigned index) {
    uint64_t now = agent->machine->now;
    struct watcher *watcher = &round->plan.watchers[index];
    const struct task *task = &agent->machine->tasks[watcher->slot];
    __auto_type before = &agent->threads[watcher->slot].scheduled;
    agent_spend(agent, PROC_READ_TIME);
    watcher->pinned_cpu = task->thread->pinned_cpu;
    uint64_t cpu_time = round->cpu_times[index] + watcher->ran;
    if (!task->queue_time)
        return;
    watcher_note_waiting(watcher, now - MAX(before->time, START_TIME), cpu_time - before->cpu_time,
                         task->queue_time - before->queue_time);
    *before = (__typeof__(*before)){now, cpu_time, task->queue_time};
}

static void close_round(struct agent *agent, struct running_round *round) {
    struct round *plan = &round->plan;
    uint64_t before = agent->cpu_time;
    for (unsigned i = 0; i < plan->watcher_count; i++) {
        const struct watcher *watcher = &plan->watchers[i];
        agent_make_calls(agent, watcher->breakpoint_count);
        if (plan->start_time && watcher->breakpoint_count)
            traps_disarm(agent->machine, &agent->machine->tasks[watcher->slot]);
        if (watcher->hits && watcher->hits < plan->hit_count && plan->kind <= ROUND_OVERLAP)
            ask_scheduler(agent, round, i);
        agent->threads[watcher->slot].watched = false;
    }
    for (unsigned i = 0; plan->start_time && i < plan->watcher_count; i++) {
        struct record record = {.type = RECORD_WATCH};
        if (round_describe(plan, &plan->watchers[i], agent->machine->now, &record.watch))
            recording_add(agent->recording, plan->watchers[i].slot + 1, &record);
    }
    planner_finish(&agent->planner, plan);
    if (agent->verbose)
        print_round(agent, plan);
    round->open = false;
    planner_charge(&agent->planner, plan, agent->cpu_time - before);
}

static void poll_watcher(struct agent *agent, struct running_round *round, unsigned index,
                         uint64_t now) {
    struct watcher *watcher = &round->plan.watchers[index];
    watcher->ran = agent_read_cpu_time(agent, watcher->slot) - round->cpu_times[index];
    if (round_asks_if_asleep(&round->plan, watcher, now)) {
        agent_spend(agent, PROC_READ_TIME);
        watcher->asleep = agent->machine->tasks[watcher->slot].state == TASK_BLOCKED;
    }
}

void watching_close_rounds(struct agent *agent, uint64_t now, bool all) {
    EACH_ROUND (round, agent) {
        for (unsigned i = 0; is_running(round) && i < round->plan.watcher_count; i++)
            poll_watcher(agent, round, i, now);
        if (round->open && (all || round_is_over(&round->plan, now)))
            close_round(agent, round);
    }
}

static void open_round(struct agent *agent, struct running_round *round) {
    uint64_t before = agent->cpu_time;
    for (unsigned i = 0; i < round->plan.watcher_count; i++) {
        agent->threads[round->plan.watchers[i].slot].watched = true;
        agent_make_calls(agent, round->plan.watchers[i].breakpoint_count);
    }
    round->open = true;
    round->tries = 0;
    round->due_time = round->plan.delay ? agent->machine->now + round->plan.delay : 0;
    planner_charge(&agent->planner, &round->plan, agent->cpu_time - before);
}

/* Returns false if an overlap test is not worth starting. */
static bool note_start(struct agent *agent, struct running_round *round) {
    struct round *plan = &round->plan;
    bool all_ready = true, short_of_cpus = false;
    for (unsigned i = 0; i < plan->watcher_count; i++) {
        struct watcher *watcher = &plan->watchers[i];
        round->blocks[i] = agent->threads[watcher->slot].blocks;
        agent_spend(agent, plan->stride ? PROC_READ_TIME : 0);
        watcher->ready = plan->stride && agent->machine->tasks[watcher->slot].state != TASK_BLOCKED;
        all_ready &= watcher->ready;
        short_of_cpus |= watcher->short_of_cpus;
    }
    return !plan->stride || !short_of_cpus || all_ready;
}

static void arm(struct agent *agent, struct round *plan) {
    double half_a_call = agent->machine->hardware->call_time / 2;
    plan->number = plan->start_time = agent->machine->now;
    for (unsigned step = 0; step < MOST_WATCHPOINTS; step++) {
        for (unsigned i = plan->watcher_count; i-- > 0;) {
            const struct watcher *watcher = &plan->watchers[i];
            unsigned unused = MOST_WATCHPOINTS - watcher->breakpoint_count;
            if (step < unused)
                continue;
            const struct breakpoint *breakpoint = &watcher->breakpoints[step - unused];
            agent_spend(agent, half_a_call);
            traps_arm(agent->machine, &agent->machine->tasks[watcher->slot],
                      (struct armed_breakpoint){.kind = breakpoint->kind,
                                                .address = breakpoint->address,
                                                .hits_left = breakpoint->limit,
                                                .stride = plan->stride});
            agent_spend(agent, half_a_call);
        }
    }
}

static void start_round(struct agent *agent, struct running_round *round) {
    uint64_t before = agent->cpu_time;
    if (note_start(agent, round))
        arm(agent, &round->plan);
    for (unsigned i = 0; i < round->plan.watcher_count; i++)
        round->cpu_times[i] = agent_read_cpu_time(agent, round->plan.watchers[i].slot);
    planner_charge(&agent->planner, &round->plan, agent->cpu_time - before);
    round->due_time = agent->machine->now + RETRY_TIME;
    if (!round->plan.start_time && ++round->tries == MOST_START_TRIES)
        close_round(agent, round);
}

void watching_start_due_rounds(struct agent *agent, uint64_t now) {
    EACH_ROUND (round, agent) {
        if (is_waiting(round) && round->due_time <= now)
            start_round(agent, round);
    }
}

/* The median of its hits is the usual time on the core that the collector happens to be on. */
static void calibrate(struct agent *agent) {
    double trap_time = agent->machine->hardware->trap_times[agent->machine->collector_cpu];
    agent_make_calls(agent, CALIBRATION_CALLS);
    agent_spend(agent, CALIBRATION_HITS * trap_time);
    agent->planner.trap_time = (uint64_t)trap_time;
}

void watching_open_rounds(struct agent *agent, uint64_t now) {
    struct planner *planner = &agent->planner;
    planner_tick(planner, now);
    EACH_ROUND (round, agent) {
        if (round->open)
            continue;
        if (!planner_next(planner, &round->plan))
            break;
        if (!planner->trap_time) {
            calibrate(agent);
            planner_finish(planner, &round->plan);
            if (!planner_next(planner, &round->plan))
                break;
        }
        open_round(agent, round);
    }
    watching_start_due_rounds(agent, now);
}
