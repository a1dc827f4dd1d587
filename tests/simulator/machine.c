#include "tests/simulator/machine.h"

#include "tests/simulator/random.h"
#include "tests/simulator/scheduler.h"
#include "tests/simulator/traps.h"

/* Solving takes time for each CPU, and one switch matters less among many. */
#define PACE_INTERVAL_PER_CPU (16 * MICROSECOND)
#define TURN_JITTER 0.3
#define SAMPLE_TIME_JITTER 0.2

static void update_paces(struct machine *machine) {
    struct runner runners[MOST_CPUS];
    unsigned count = 0;
    for (unsigned cpu = 0; cpu < machine->hardware->cpus; cpu++) {
        struct task *task = machine->processors[cpu].running;
        if (!task || !task->thread || task_takes_turns(machine, task))
            continue;
        task_catch_up(machine, task);
        runners[count++] = (struct runner){task->index, task_loop_kind(machine, task), 1};
    }
    coherence_solve(machine->actual, runners, count);
    if (machine->padded)
        coherence_solve(machine->padded, runners, count);
    machine->paces_are_stale = false;
    machine->paces_time = machine->now;
}

static struct ring_entry sample_loop(struct machine *machine, const struct task *task) {
    const struct loop *loop = task_loop(machine, task);
    const struct pace *pace = task_pace(machine, task);
    struct ring_entry entry = {.origin = ORIGIN_CLOCK,
                               .time = machine->now,
                               .ip = loop->function + FUNCTION_SIZE / 2,
                               .period = task->period};
    double time = g_rand_double(machine->random) * pace->period;
    unsigned i = 0;
    for (; i < loop->access_count && time >= pace->times[i]; i++)
        time -= pace->times[i];
    if (i == loop->access_count || operation_is_store(loop->accesses[i].operation))
        return entry;
    entry.access = &loop->accesses[i];
    entry.ip = entry.access->instruction + INSTRUCTION_SIZE;
    entry.address =
        task_address(machine, task, entry.access) +
        random_between(machine->random, 0, entry.access->elements - 1) * entry.access->spacing;
    return entry;
}

/* The kernel's own time gives no samples. */
static void take_sample(struct machine *machine, struct task *task) {
    task->until_sample = (int64_t)task->period;
    if (!task->stall)
        task_write_ring(machine, task, sample_loop(machine, task), true);
    task_interrupt(
        machine, task,
        random_jitter(machine->random, machine->hardware->sample_time, SAMPLE_TIME_JITTER));
}

static bool has_turn(const struct machine *machine, const struct task *task) {
    const struct turns *turns = &machine->program->turns;
    const struct task *before = &machine->tasks[(task->index ? task->index : turns->threads) - 1];
    return task->turns < before->turns + (task->index ? 0 : turns->buffers);
}

static void start_turn_or_wait(struct machine *machine, struct task *task) {
    double length = random_jitter(machine->random, machine->program->turns.length, TURN_JITTER);
    task->awaits_turn = !has_turn(machine, task);
    task->until_pause = task->awaits_turn ? NEVER : (int64_t)length;
    task->position = 0;
    traps_look_ahead(machine, task);
}

static void end_turn(struct machine *machine, struct task *task) {
    const struct turns *turns = &machine->program->turns;
    struct task *next = &machine->tasks[(task->index + 1) % turns->threads];
    task->turns++;
    start_turn_or_wait(machine, task);
    if (task->awaits_turn && !turns->spinning)
        scheduler_block(machine, task);
    if (!next->awaits_turn || !has_turn(machine, next))
        return;
    task_catch_up(machine, next);
    start_turn_or_wait(machine, next);
    /* It has to fetch the flag, and then the data. */
    next->stall += 2 * (int64_t)machine->hardware->transfer_time;
    if (next->state == TASK_BLOCKED)
        task_set_timer(machine, next, machine->now + (uint64_t)machine->hardware->wake_time);
    task_reschedule(machine, next);
}

static void start_burst(struct machine *machine, struct task *task) {
    task->until_pause = 1 + (int64_t)random_exponential(machine->random, task->thread->burst);
}

static void go_to_sleep(struct machine *machine, struct task *task) {
    double time = random_exponential(machine->random, task->thread->sleep);
    start_burst(machine, task);
    scheduler_block(machine, task);
    task_set_timer(machine, task, machine->now + (uint64_t)(time + machine->hardware->wake_time));
}

static void handle_event(struct machine *machine, struct task *task) {
    if (task->state == TASK_BLOCKED) {
        scheduler_wake(machine, task);
        return;
    }
    task_catch_up(machine, task);
    if (task->until_sample <= 0)
        take_sample(machine, task);
    else if (machine->now >= task->slice_end)
        scheduler_end_slice(machine, task);
    else if (task->until_access <= 0)
        traps_make_access(machine, task);
    else if (task_takes_turns(machine, task))
        end_turn(machine, task);
    else
        go_to_sleep(machine, task);
    task_reschedule(machine, task);
}

static void run_events(struct machine *machine, uint64_t until) {
    for (;;) {
        GTreeNode *first = g_tree_node_first(machine->timers);
        struct task *task = first ? g_tree_node_key(first) : NULL;
        uint64_t next = task ? MIN(task->due, until) : until;
        if (machine->paces_are_stale &&
            next >= machine->paces_time + machine->hardware->cpus * PACE_INTERVAL_PER_CPU)
            update_paces(machine);
        machine->now = next;
        if (!task || task->due > until)
            return;
        handle_event(machine, task);
    }
}

static void change_phase(struct machine *machine, uint64_t time) {
    run_events(machine, time);
    struct task *end = machine->tasks + machine->program->thread_count;
    for (struct task *task = machine->tasks; task < end; task++)
        task_catch_up(machine, task);
    machine->in_phase = !machine->in_phase;
    update_paces(machine);
    for (struct task *task = machine->tasks; task < end; task++) {
        traps_look_ahead(machine, task);
        task_reschedule(machine, task);
    }
}

void machine_run(struct machine *machine, uint64_t until) {
    if (machine->now < machine->phase_start && machine->phase_start <= until)
        change_phase(machine, machine->phase_start);
    if (machine->now < machine->phase_end && machine->phase_end <= until)
        change_phase(machine, machine->phase_end);
    run_events(machine, until);
}

void machine_wake_collector(struct machine *machine) {
    machine_run(machine, machine->now + (uint64_t)machine->hardware->wake_time);
    unsigned cpu = scheduler_cpu_for_collector(machine);
    struct task *task = machine->processors[cpu].running;
    if (task) {
        task_catch_up(machine, task);
        machine_run(machine, machine->now + (uint64_t)task->stall);
    }
    scheduler_run_collector(machine, cpu);
}

void machine_set_period(struct machine *machine, struct task *task, uint64_t period) {
    task_catch_up(machine, task);
    task->period = period;
    task->until_sample = period ? (int64_t)period : NEVER;
    task_reschedule(machine, task);
}

uint64_t machine_cpu_time(struct machine *machine, struct task *task) {
    task_catch_up(machine, task);
    return task->cpu_time;
}

static void start_task(struct machine *machine, unsigned index) {
    const struct program *program = machine->program;
    struct task *task = &machine->tasks[index];
    *task = (struct task){.index = index,
                          .thread = index < program->thread_count ? &program->threads[index] : NULL,
                          .cpu = index % machine->hardware->cpus,
                          .until_sample = NEVER,
                          .until_access = NEVER,
                          .until_pause = NEVER,
                          .position = g_rand_double(machine->random),
                          .ring = g_array_new(false, false, sizeof(struct ring_entry))};
    if (task->thread && task_takes_turns(machine, task))
        start_turn_or_wait(machine, task);
    else if (task->thread && task->thread->sleep > 0)
        start_burst(machine, task);
    if (!task->awaits_turn || program->turns.spinning)
        scheduler_wake(machine, task);
}

struct machine *machine_new(const struct hardware *hardware, const struct program *program,
                            const struct program *padded, uint64_t duration, GRand *random) {
    struct machine *machine = g_new0(struct machine, 1);
    machine->hardware = hardware;
    machine->program = program;
    machine->random = random;
    machine->now = START_TIME;
    machine->phase_start = START_TIME + (uint64_t)(program->phase_start * (double)duration);
    machine->phase_end = program->phase_end < 1
                             ? START_TIME + (uint64_t)(program->phase_end * (double)duration)
                             : NEVER;
    machine->in_phase = machine->phase_start == START_TIME;
    machine->timers = g_tree_new(task_compare_timers);
    machine->actual = coherence_new(program, hardware->transfer_time);
    machine->padded = padded ? coherence_new(padded, hardware->transfer_time) : NULL;
    machine->task_count = program->thread_count + hardware->hogs;
    machine->tasks = g_new0(struct task, machine->task_count);
    for (unsigned i = 0; i < machine->task_count; i++)
        start_task(machine, i);
    return machine;
}

void machine_free(struct machine *machine) {
    for (unsigned i = 0; i < machine->task_count; i++)
        g_array_unref(machine->tasks[i].ring);
    for (unsigned cpu = 0; cpu < machine->hardware->cpus; cpu++)
        g_queue_clear(&machine->processors[cpu].queue);
    coherence_free(machine->actual);
    coherence_free(machine->padded);
    g_tree_unref(machine->timers);
    g_free(machine->tasks);
    g_free(machine);
}
