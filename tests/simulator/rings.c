#include "tests/simulator/rings.h"

#include "agent/threads/ring_policy.h"

#define CALLS_TO_ATTACH 3

static void attach(struct agent *agent, unsigned slot, uint64_t now) {
    struct task *task = &agent->machine->tasks[slot];
    struct followed_thread *thread = &agent->threads[slot];
    agent_make_calls(agent, CALLS_TO_ATTACH);
    machine_set_period(agent->machine, task, budget_period(&agent->budget));
    thread->records_switches =
        agent->rings >= CROWD_PER_CPU * agent->machine->hardware->cpus && !thread->switches_often;
    thread->at_sample = task->switches;
    thread->switches_at_tick = task->switches.all;
    thread->last_active = now;
    thread->sampled = true;
    agent->rings++;
}

void rings_admit_threads(struct agent *agent) {
    unsigned count = agent->machine->program->thread_count;
    for (unsigned slot = 0; slot < count; slot++)
        agent->host_sets_affinity |= agent->machine->program->threads[slot].pinned_cpu != 0;
    for (unsigned slot = 0; slot < count && (slot < EAGER_RINGS || agent->all_rings); slot++)
        attach(agent, slot, agent->machine->now);
}

/* Returns whether there was one. */
static bool evict_idlest(struct agent *agent, uint64_t now) {
    struct task *tasks = agent->machine->tasks;
    unsigned count = agent->machine->program->thread_count, idlest = count;
    for (unsigned slot = 0; slot < count; slot++) {
        const struct followed_thread *thread = &agent->threads[slot];
        if (tasks[slot].period && !thread->watched &&
            thread->last_active + ((IDLE_AFTER + 4 * tasks[slot].period) << thread->evictions) <
                now &&
            !tasks[slot].ring_bytes &&
            (idlest == count || thread->last_active < agent->threads[idlest].last_active))
            idlest = slot;
    }
    if (idlest == count)
        return false;
    if (tasks[idlest].state != TASK_BLOCKED) {
        agent->threads[idlest].last_active = now;
        return false;
    }
    agent->threads[idlest].evictions = MIN(agent->threads[idlest].evictions + 1, MOST_EVICTIONS);
    machine_set_period(agent->machine, &tasks[idlest], 0);
    agent->threads[idlest].polled_cpu_time = agent_read_cpu_time(agent, idlest);
    agent_make_calls(agent, 1);
    agent->rings--;
    return true;
}

void rings_attach_busy_threads(struct agent *agent, uint64_t now) {
    unsigned count = agent->machine->program->thread_count;
    bool any_idle = true;
    for (unsigned seen = 0, polls = 0; seen < count && polls < POLLS_PER_TICK; seen++) {
        unsigned slot = agent->next_to_poll = (agent->next_to_poll + 1) % count;
        if (agent->machine->tasks[slot].period)
            continue;
        polls++;
        uint64_t cpu_time = agent_read_cpu_time(agent, slot);
        if (cpu_time < agent->threads[slot].polled_cpu_time + BUSY_CPU_TIME)
            continue;
        agent->threads[slot].polled_cpu_time = cpu_time;
        if (agent->rings >= EAGER_RINGS && any_idle)
            any_idle = evict_idlest(agent, now);
        if (agent->rings >= MOST_RINGS)
            return;
        attach(agent, slot, now);
    }
}

bool rings_was_only_preempted(struct agent *agent, unsigned slot, struct switches switches) {
    struct followed_thread *thread = &agent->threads[slot];
    struct switches before = thread->at_sample;
    thread->at_sample = switches;
    return thread->records_switches && !agent->host_sets_affinity && switches.all > before.all &&
           switches.blocks == before.blocks;
}

static void stop_recording_switches(struct followed_thread *thread, const struct task *task) {
    if (!thread->records_switches)
        return;
    thread->switches_often |=
        task->switches.all - thread->switches_at_tick > MOST_SWITCHES_PER_TICK;
    thread->switches_at_tick = task->switches.all;
    thread->records_switches = !thread->switches_often || thread->watched;
}

void rings_adjust_clocks(struct agent *agent) {
    uint64_t period = budget_period(&agent->budget);
    for (unsigned slot = 0; slot < agent->machine->program->thread_count; slot++) {
        struct task *task = &agent->machine->tasks[slot];
        struct followed_thread *thread = &agent->threads[slot];
        stop_recording_switches(thread, task);
        if (!task->period || task->period == period)
            continue;
        thread->cut_off = thread->cut_off ? thread->cut_off : task->period / 2;
        agent_make_calls(agent, 1);
        machine_set_period(agent->machine, task, period);
    }
}
