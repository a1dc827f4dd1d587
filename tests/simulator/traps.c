#include "tests/simulator/traps.h"

#include "tests/simulator/random.h"

#define TRAP_TIME_JITTER 0.04
#define STAMP_JITTER 0.05
#define PASS_JITTER 0.2
/* Now and then an interrupt comes on top. */
#define INTERRUPTED_TRAPS 0.005
#define INTERRUPT_TIME (20.0 * MICROSECOND)
/* An overlap test copies no stack. */
#define STACKLESS_TRAP 0.9
/* The part of a call that interrupts the CPU on which the thread runs. */
#define INTERRUPTING_PART 0.25
/* Nobody sees a spin on a lock word that is not watched, so it can go in long steps. */
#define UNSEEN_SPIN (2 * (int64_t)MICROSECOND)

double traps_draw_time(struct machine *machine, unsigned cpu) {
    GRand *random = machine->random;
    double time = random_jitter(random, machine->hardware->trap_times[cpu], TRAP_TIME_JITTER);
    if (random_chance(random, INTERRUPTED_TRAPS))
        time += random_exponential(random, INTERRUPT_TIME);
    return time;
}

static struct armed_breakpoint *find_live(struct task *task, enum breakpoint_kind kind,
                                          uint64_t address) {
    for (unsigned i = 0; i < task->breakpoint_count; i++) {
        struct armed_breakpoint *breakpoint = &task->breakpoints[i];
        if (breakpoint->hits_left && breakpoint->kind == kind && breakpoint->address == address)
            return breakpoint;
    }
    return NULL;
}

static bool has_execute_breakpoint(struct task *task, const struct loop_access *access) {
    return find_live(task, BREAK_ON_EXECUTION, access->instruction) ||
           find_live(task, BREAK_ON_EXECUTION, access->instruction + INSTRUCTION_SIZE);
}

/* A round watches one line, so at most one element is watched. Returns its address, or 0. */
static uint64_t watched_element(const struct machine *machine, const struct task *task,
                                const struct loop_access *access) {
    uint64_t first = task_address(machine, task, access);
    for (unsigned i = 0; i < task->breakpoint_count; i++) {
        const struct armed_breakpoint *breakpoint = &task->breakpoints[i];
        uint64_t distance = breakpoint->address - (first - first % WORD_SIZE);
        if (breakpoint->hits_left && breakpoint->kind == BREAK_ON_ACCESS &&
            distance % access->spacing == 0 && distance / access->spacing < access->elements)
            return first + distance;
    }
    return 0;
}

static double chance_of_trap(const struct machine *machine, struct task *task,
                             const struct loop_access *access) {
    if (has_execute_breakpoint(task, access))
        return 1;
    return watched_element(machine, task, access) ? 1.0 / access->elements : 0;
}

static double position_after(const struct pace *pace, unsigned access) {
    double time = 0;
    for (unsigned i = 0; i <= access; i++)
        time += pace->times[i];
    return time / pace->period;
}

void traps_look_ahead(struct machine *machine, struct task *task) {
    const struct loop *loop = task_loop(machine, task);
    const struct pace *pace = task_pace(machine, task);
    double chances[MOST_LOOP_ACCESSES] = {0}, nearest = INFINITY;
    bool watched = false;
    for (unsigned i = 0; task->breakpoint_count && i < loop->access_count; i++) {
        chances[i] = chance_of_trap(machine, task, &loop->accesses[i]);
        watched |= chances[i] > 0;
    }
    for (unsigned i = 0; i < loop->access_count; i++) {
        enum operation operation = loop->accesses[i].operation;
        if ((operation == OPERATION_LOCK && watched) ||
            (operation == OPERATION_UNLOCK && machine->lock_holder == task))
            chances[i] = 1;
        if (chances[i] <= 0)
            continue;
        double passes = position_after(pace, i) - task->position;
        passes += (passes <= 0) + random_geometric(machine->random, chances[i]);
        if (passes < nearest) {
            nearest = passes;
            task->next_access = i;
        }
    }
    task->until_access =
        isinf(nearest)
            ? NEVER
            : 1 + (int64_t)random_jitter(machine->random, nearest * pace->period, PASS_JITTER);
}

static void trap(struct machine *machine, struct task *task, enum breakpoint_kind kind,
                 struct ring_entry entry) {
    struct armed_breakpoint *breakpoint = find_live(task, kind, entry.watched);
    if (!breakpoint)
        return;
    double time = traps_draw_time(machine, task->cpu) * (breakpoint->stride ? STACKLESS_TRAP : 1);
    if (++breakpoint->traps >= breakpoint->stride) {
        double part = random_jitter(machine->random, machine->hardware->stamp_part, STAMP_JITTER);
        uint64_t delay = (uint64_t)task->stall + (uint64_t)(time * part);
        entry.origin = kind == BREAK_ON_ACCESS ? ORIGIN_WATCH : ORIGIN_PROBE;
        entry.time = machine->now + delay;
        entry.ran = task->cpu_time + delay - breakpoint->cpu_time;
        task_write_ring(machine, task, entry, !breakpoint->stride);
        breakpoint->traps = 0;
        breakpoint->hits_left--;
    }
    task_interrupt(machine, task, time);
}

/* As on x86: an execute breakpoint traps before its instruction, and a watchpoint after. */
static void trip_breakpoints(struct machine *machine, struct task *task,
                             const struct loop_access *access) {
    uint64_t address = watched_element(machine, task, access);
    if (!address || has_execute_breakpoint(task, access))
        address = task_address(machine, task, access) +
                  random_between(machine->random, 0, access->elements - 1) * access->spacing;
    uint64_t at = access->instruction, next = at + INSTRUCTION_SIZE;
    struct ring_entry entry = {.ip = at, .access = access, .address = address, .watched = at};
    trap(machine, task, BREAK_ON_EXECUTION, entry);
    entry.ip = next;
    entry.watched = address - address % WORD_SIZE;
    trap(machine, task, BREAK_ON_ACCESS, entry);
    trap(machine, task, BREAK_ON_EXECUTION, (struct ring_entry){.ip = next, .watched = next});
}

void traps_make_access(struct machine *machine, struct task *task) {
    const struct loop *loop = task_loop(machine, task);
    const struct loop_access *access = &loop->accesses[task->next_access];
    bool locks = loop->accesses[0].operation == OPERATION_LOCK;
    if (locks && machine->lock_holder && machine->lock_holder != task) {
        trip_breakpoints(machine, task, &loop->accesses[0]);
        task->position = 0;
        task->next_access = 0;
        task->until_access = task->stall ? (int64_t)machine->hardware->transfer_time : UNSEEN_SPIN;
        return;
    }
    if (locks)
        machine->lock_holder = access->operation == OPERATION_UNLOCK ? NULL : task;
    trip_breakpoints(machine, task, access);
    task->position = position_after(task_pace(machine, task), task->next_access);
    traps_look_ahead(machine, task);
}

static void change_breakpoints(struct machine *machine, struct task *task, unsigned count) {
    task_catch_up(machine, task);
    task->breakpoint_count = count;
    if (task->state == TASK_RUNNING)
        task_interrupt(machine, task, machine->hardware->call_time * INTERRUPTING_PART);
    traps_look_ahead(machine, task);
    task_reschedule(machine, task);
}

void traps_arm(struct machine *machine, struct task *task, struct armed_breakpoint breakpoint) {
    g_assert(task->breakpoint_count < MOST_WATCHPOINTS);
    task_catch_up(machine, task);
    breakpoint.cpu_time = task->cpu_time;
    task->breakpoints[task->breakpoint_count] = breakpoint;
    change_breakpoints(machine, task, task->breakpoint_count + 1);
}

void traps_disarm(struct machine *machine, struct task *task) {
    change_breakpoints(machine, task, 0);
}
