#include "tests/simulator/collector.h"

#include "agent/plan/ticks.h"
#include "common/perf/ring.h"
#include "tests/simulator/draining.h"
#include "tests/simulator/rings.h"
#include "tests/simulator/scheduler.h"
#include "tests/simulator/watching.h"

#define TIME_PER_TICK (40.0 * MICROSECOND)
#define FIRST_TID 1000

static void describe_threads(struct agent *agent, uint64_t end_time) {
    struct machine *machine = agent->machine;
    for (unsigned slot = 0; slot < machine->program->thread_count; slot++) {
        const struct followed_thread *thread = &agent->threads[slot];
        struct thread_record record = {
            .id = slot + 1,
            .tid = FIRST_TID + slot,
            .start_time = START_TIME,
            .end_time = end_time,
            .entry = location_make(MODULE_ID, CODE_START),
            .sampled = thread->sampled,
            .cpu_time = machine_cpu_time(machine, &machine->tasks[slot]),
            .function = thread->function ? location_make(MODULE_ID, thread->function) : 0,
            .function_size = thread->function ? FUNCTION_SIZE : 0,
            .function_stores = thread->function
                                   ? program_count_stores(machine->program, thread->function) + 1
                                   : 0};
        recording_add(agent->recording, 0, &(struct record){RECORD_THREAD, .thread = record});
    }
}

static void describe_process(struct agent *agent) {
    struct recording *recording = agent->recording;
    struct bytes name = {"simulated", sizeof "simulated" - 1};
    recording_add(recording, 0, &(struct record){RECORD_MANIFEST, .manifest = {.program = name}});
    recording_add(recording, 0,
                  &(struct record){RECORD_PROCESS,
                                   .process = {FIRST_TID, 1, START_TIME, LINE_SIZE, name, name}});
    recording_add(
        recording, 0,
        &(struct record){RECORD_MODULE, .module = {MODULE_ID, CODE_START, MIB, .path = name}});
    for (uint64_t cpu = 0; cpu < agent->machine->hardware->cpus; cpu++)
        recording_add(recording, 0,
                      &(struct record){RECORD_CPU, .cpu = {cpu, cpu, .line_size = LINE_SIZE}});
    for (enum block block = BLOCK_PLANTED; block < BLOCK_END; block++) {
        uint64_t caller = location_make(MODULE_ID, CODE_START + MIB - block * FUNCTION_SIZE);
        struct object_record object = {.id = block,
                                       .kind = OBJECT_HEAP,
                                       .start = block_start(block),
                                       .size = BLOCK_SIZE,
                                       .owner = block,
                                       .aligned = true};
        recording_add(recording, 0,
                      &(struct record){RECORD_STACK, .stack = {block, {&caller, sizeof caller}}});
        recording_add(recording, 0, &(struct record){RECORD_OBJECT, .object = object});
    }
    describe_threads(agent, 0);
}

static struct status_record describe_end(struct agent *agent) {
    struct machine *machine = agent->machine;
    struct status_record status = {.time = machine->now,
                                   .state = PROCESS_ENDED,
                                   .collector_time = agent->cpu_time,
                                   .lost_samples = machine->lost_samples,
                                   .trap_time = agent->planner.trap_time,
                                   .sample_time = agent->budget.sample_cost};
    for (unsigned slot = 0; slot < machine->program->thread_count; slot++)
        status.cpu_time += machine_cpu_time(machine, &machine->tasks[slot]);
    describe_threads(agent, machine->now);
    recording_add(agent->recording, 0, &(struct record){RECORD_STATUS, .status = status});
    return status;
}

static uint64_t next_tick(const struct agent *agent, uint64_t now, bool sampling) {
    uint64_t length = sampling && !budget_is_settled(&agent->budget) ? BUSY_TICK : CALM_TICK;
    if (watching_has_rounds(agent))
        length = MIN(length, planner_round_tick(&agent->planner));
    length = MIN(length, MAX(now - START_TIME, SHORTEST_TICK));
    length = MIN(length, budget_period(&agent->budget) * RING_SAMPLES / 2);
    uint64_t next = agent->machine->now + length, due_time = watching_due_time(agent);
    return due_time && due_time < next + MILLISECOND ? due_time : next;
}

/* Returns the time of the next. */
static uint64_t tick(struct agent *agent, bool last) {
    struct machine *machine = agent->machine;
    uint64_t now = machine->now, due_time = watching_due_time(agent);
    if (due_time && now >= due_time && !last) {
        watching_start_due_rounds(agent, now);
        return next_tick(agent, now, true);
    }
    agent_spend(agent, TIME_PER_TICK);
    if (!last)
        rings_attach_busy_threads(agent, now);
    for (unsigned slot = 0; slot < machine->program->thread_count; slot++)
        activity_set_thread(&agent->planner.activity, slot,
                            machine->tasks[slot].period ? slot + 1 : 0, now);
    unsigned samples = draining_read_rings(agent);
    watching_close_rounds(agent, now, last);
    if (last)
        return 0;
    budget_tick(&agent->budget, now);
    rings_adjust_clocks(agent);
    watching_open_rounds(agent, now);
    return next_tick(agent, now, samples);
}

struct status_record collector_record(struct machine *machine, uint64_t duration,
                                      struct recording *recording, bool all_rings, bool verbose) {
    struct agent *agent = g_new0(struct agent, 1);
    agent->machine = machine;
    agent->recording = recording;
    agent->all_rings = all_rings;
    agent->verbose = verbose;
    agent->settings.overhead = ONE_PERCENT;
    budget_init(&agent->budget, &agent->settings);
    agent->budget.measured = true;
    agent->budget.sample_cost = (uint64_t)machine->hardware->sample_time;
    planner_init(&agent->planner, &agent->budget, LINE_SIZE);
    describe_process(agent);

    uint64_t end = START_TIME + duration;
    machine_wake_collector(machine);
    rings_admit_threads(agent);
    for (uint64_t next; (next = tick(agent, machine->now >= end));) {
        scheduler_stop_collector(machine);
        machine_run(machine, MAX(MIN(next, end), machine->now));
        machine_wake_collector(machine);
    }
    struct status_record status = describe_end(agent);
    g_free(agent);
    return status;
}
