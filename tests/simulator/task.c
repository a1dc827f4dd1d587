#include "tests/simulator/task.h"

#include "common/perf/ring.h"

#include <math.h>

uint64_t task_address(const struct machine *machine, const struct task *task,
                      const struct loop_access *access) {
    const struct turns *turns = &machine->program->turns;
    bool has_buffer = task_takes_turns(machine, task) && !task->awaits_turn;
    return access->address + (has_buffer ? task->turns % turns->buffers * turns->buffer_size : 0);
}

void task_catch_up(struct machine *machine, struct task *task) {
    if (task->state != TASK_RUNNING || task->since == machine->now)
        return;
    int64_t elapsed = (int64_t)(machine->now - task->since);
    int64_t progress = MAX(elapsed - task->stall, 0);
    task->since = machine->now;
    task->cpu_time += (uint64_t)elapsed;
    task->stall -= elapsed - progress;
    task->until_sample -= elapsed;
    task->until_access -= progress;
    task->until_pause -= progress;
    if (!task->thread)
        return;
    task->position += (double)progress / task_pace(machine, task)->period;
    task->position -= floor(task->position);
    if (machine->padded)
        machine->saved_time +=
            (double)progress * coherence_saving(machine->actual, machine->padded, task->index,
                                                task_loop_kind(machine, task));
}

gint task_compare_timers(gconstpointer first, gconstpointer second) {
    const struct task *a = first, *b = second;
    return a->due != b->due ? (a->due > b->due ? 1 : -1) : (int)a->index - (int)b->index;
}

void task_set_timer(struct machine *machine, struct task *task, uint64_t due) {
    if (task->due)
        g_tree_remove(machine->timers, task);
    task->due = due;
    if (due)
        g_tree_insert(machine->timers, task, task);
}

void task_reschedule(struct machine *machine, struct task *task) {
    if (task->state != TASK_RUNNING)
        return;
    int64_t until_preemption = MAX((int64_t)(task->slice_end - machine->now), task->stall);
    int64_t until_step = task->stall + MAX(MIN(task->until_access, task->until_pause), 0);
    int64_t wait = MIN(MIN(until_preemption, until_step), task->until_sample);
    task_set_timer(machine, task, machine->now + (uint64_t)MAX(wait, 0));
}

void task_interrupt(struct machine *machine, struct task *task, double time) {
    task->stall += (int64_t)time;
    machine->agent_time += (uint64_t)time;
}

void task_write_ring(struct machine *machine, struct task *task, struct ring_entry entry,
                     bool with_stack) {
    entry.size = (unsigned)SAMPLE_HEAD_SIZE + (with_stack ? SAMPLED_STACK_SIZE : 0);
    entry.cpu = task->cpu;
    entry.switches = task->switches;
    entry.loop = task_loop(machine, task);
    if (task->ring_bytes + entry.size > RING_SIZE) {
        machine->lost_samples++;
        return;
    }
    task->ring_bytes += entry.size;
    g_array_append_val(task->ring, entry);
}
