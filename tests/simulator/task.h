/* The state of the simulated machine, and the keeping of each thread's time. */
#pragma once

#include "common/perf/events.h"
#include "tests/simulator/coherence.h"
#include "tests/simulator/hardware.h"

#define NEVER (INT64_MAX / 4)

enum task_state { TASK_BLOCKED, TASK_READY, TASK_RUNNING };

struct armed_breakpoint {
    enum breakpoint_kind kind;
    uint64_t address;
    unsigned hits_left, stride, traps;
    uint64_t cpu_time; /* its thread's, when it was armed */
};

/* How often a thread has left its CPU, and how often that was to block. */
struct switches {
    uint64_t all, blocks;
};

/* What the kernel writes to a ring, as the collector would decode it. */
struct ring_entry {
    enum sample_origin origin;
    uint64_t time, ip, period, ran;
    struct switches switches;
    unsigned cpu, size;
    const struct loop *loop;
    const struct loop_access *access; /* may be NULL */
    uint64_t address, watched;
};

/* A thread of the program, or a hog. */
struct task {
    unsigned index;
    const struct program_thread *thread; /* NULL for a hog */
    enum task_state state;
    unsigned cpu;
    uint64_t since; /* up to when its time has been counted */
    uint64_t due;   /* its next event, or 0 */
    uint64_t slice_end;
    uint64_t cpu_time, queue_time;
    struct switches switches;

    int64_t stall;        /* what is left of its time in the kernel, where it makes no progress */
    int64_t until_sample; /* in CPU time */
    int64_t until_access, until_pause; /* in progress. A pause is a sleep, or the end of a turn */
    double position;                   /* in its loop, from 0 to 1 */
    unsigned next_access;
    uint64_t turns;
    bool awaits_turn;

    uint64_t period; /* of its clock; 0 without a ring */
    GArray *ring;    /* struct ring_entry */
    unsigned ring_bytes;
    unsigned breakpoint_count;
    struct armed_breakpoint breakpoints[MOST_WATCHPOINTS];
};

struct processor {
    struct task *running;
    GQueue queue;
    bool has_collector;
};

struct machine {
    const struct hardware *hardware;
    const struct program *program;
    GRand *random;
    uint64_t now, phase_start, phase_end;
    bool in_phase;
    unsigned task_count; /* the program's threads come first */
    struct task *tasks;
    struct processor processors[MOST_CPUS];
    unsigned collector_cpu, ready_count;
    GTree *timers; /* the tasks that are due, soonest first */
    struct task *lock_holder;

    struct coherence *actual, *padded; /* the second may be NULL */
    bool paces_are_stale;
    uint64_t paces_time;

    double saved_time;   /* that the padded twin would not have needed */
    uint64_t agent_time; /* that traps and interrupts took from the program */
    uint64_t lost_samples;
};

static inline bool task_takes_turns(const struct machine *machine, const struct task *task) {
    return task->index < machine->program->turns.threads;
}

static inline unsigned task_loop_kind(const struct machine *machine, const struct task *task) {
    return machine->in_phase && !task->awaits_turn ? LOOP_MAIN : LOOP_OTHER;
}

static inline const struct loop *task_loop(const struct machine *machine, const struct task *task) {
    return &task->thread->loops[task_loop_kind(machine, task)];
}

static inline const struct pace *task_pace(const struct machine *machine, const struct task *task) {
    return &machine->actual->paces[task->index][task_loop_kind(machine, task)];
}

/* Of the access's first element, in the buffer that the task now has. */
uint64_t task_address(const struct machine *machine, const struct task *task,
                      const struct loop_access *access);

/* Counts a running task's time up to now. Call it before reading or changing one. */
void task_catch_up(struct machine *machine, struct task *task);
/* Call it after changing a running task. */
void task_reschedule(struct machine *machine, struct task *task);
/* A `due` of 0 cancels the timer. */
void task_set_timer(struct machine *machine, struct task *task, uint64_t due);
gint task_compare_timers(gconstpointer first, gconstpointer second);

/* Holds a task in the kernel for the agent's sake. */
void task_interrupt(struct machine *machine, struct task *task, double time);
void task_write_ring(struct machine *machine, struct task *task, struct ring_entry entry,
                     bool with_stack);
