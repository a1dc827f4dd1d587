#include "tests/simulator/scheduler.h"

#include "tests/simulator/random.h"

#define SLICE_JITTER 0.2
#define WAKE_UP_PREEMPTION 0.5
#define COLLECTOR_MIGRATION 0.1

static bool is_pinned(const struct task *task) {
    return task->thread && task->thread->pinned_cpu;
}

static unsigned load_of(const struct machine *machine, unsigned cpu) {
    const struct processor *processor = &machine->processors[cpu];
    return processor->queue.length + (processor->running || processor->has_collector);
}

static unsigned any_cpu(struct machine *machine) {
    return random_between(machine->random, 0, machine->hardware->cpus - 1);
}

static unsigned idle_cpu_or(const struct machine *machine, unsigned usual) {
    for (unsigned i = 0; i < machine->hardware->cpus; i++) {
        unsigned cpu = (usual + i) % machine->hardware->cpus;
        if (!load_of(machine, cpu))
            return cpu;
    }
    return usual;
}

static void start_slice(struct machine *machine, struct task *task) {
    task->slice_end = machine->now + (uint64_t)random_jitter(
                                         machine->random, machine->hardware->slice, SLICE_JITTER);
    task_reschedule(machine, task);
}

static struct task *steal(struct machine *machine, unsigned thief) {
    for (unsigned i = 1; machine->ready_count && i < machine->hardware->cpus; i++) {
        GQueue *queue = &machine->processors[(thief + i) % machine->hardware->cpus].queue;
        if (queue->length && !is_pinned(g_queue_peek_tail(queue)))
            return g_queue_pop_tail(queue);
    }
    return NULL;
}

static void dispatch(struct machine *machine, unsigned cpu) {
    struct processor *processor = &machine->processors[cpu];
    if (processor->running || processor->has_collector)
        return;
    struct task *task =
        processor->queue.length ? g_queue_pop_head(&processor->queue) : steal(machine, cpu);
    if (!task)
        return;
    processor->running = task;
    machine->ready_count--;
    machine->paces_are_stale |= !task_takes_turns(machine, task);
    /* As in schedstat, a wait counts only once it is over. */
    task->queue_time += machine->now - task->since;
    task->since = machine->now;
    task->state = TASK_RUNNING;
    task->cpu = cpu;
    task->stall += (int64_t)machine->hardware->switch_time;
    start_slice(machine, task);
}

static void take_off_cpu(struct machine *machine, struct task *task) {
    task_catch_up(machine, task);
    task_set_timer(machine, task, 0);
    task->state = TASK_BLOCKED;
    task->switches.all++;
    machine->processors[task->cpu].running = NULL;
    machine->paces_are_stale |= !task_takes_turns(machine, task);
}

static void enqueue(struct machine *machine, struct task *task, unsigned cpu, bool first) {
    task->state = TASK_READY;
    task->since = machine->now;
    task->cpu = cpu;
    machine->ready_count++;
    (first ? g_queue_push_head : g_queue_push_tail)(&machine->processors[cpu].queue, task);
    dispatch(machine, cpu);
}

void scheduler_wake(struct machine *machine, struct task *task) {
    unsigned cpu = is_pinned(task) ? task->thread->pinned_cpu - 1 : idle_cpu_or(machine, task->cpu);
    struct task *running = machine->processors[cpu].running;
    bool preempts =
        running && task->switches.blocks && random_chance(machine->random, WAKE_UP_PREEMPTION);
    task_set_timer(machine, task, 0);
    enqueue(machine, task, cpu, preempts);
    if (!preempts)
        return;
    task_catch_up(machine, running);
    running->slice_end = machine->now;
    task_reschedule(machine, running);
}

void scheduler_block(struct machine *machine, struct task *task) {
    take_off_cpu(machine, task);
    task->switches.blocks++;
    dispatch(machine, task->cpu);
}

void scheduler_end_slice(struct machine *machine, struct task *task) {
    unsigned cpu = task->cpu;
    if (!machine->processors[cpu].queue.length) {
        start_slice(machine, task);
        return;
    }
    unsigned other = is_pinned(task) ? cpu : idle_cpu_or(machine, any_cpu(machine));
    bool moves = load_of(machine, other) < load_of(machine, cpu);
    take_off_cpu(machine, task);
    enqueue(machine, task, moves ? other : cpu, false);
    dispatch(machine, cpu);
}

unsigned scheduler_cpu_for_collector(struct machine *machine) {
    return idle_cpu_or(machine, random_chance(machine->random, COLLECTOR_MIGRATION)
                                    ? any_cpu(machine)
                                    : machine->collector_cpu);
}

void scheduler_run_collector(struct machine *machine, unsigned cpu) {
    struct task *displaced = machine->processors[cpu].running;
    machine->collector_cpu = cpu;
    machine->processors[cpu].has_collector = true;
    if (!displaced)
        return;
    /* One that has had most of its slice does not get another at once. */
    bool first = (double)machine->now + machine->hardware->slice / 2 < (double)displaced->slice_end;
    take_off_cpu(machine, displaced);
    enqueue(machine, displaced, cpu, first);
}

void scheduler_stop_collector(struct machine *machine) {
    machine->processors[machine->collector_cpu].has_collector = false;
    dispatch(machine, machine->collector_cpu);
}
