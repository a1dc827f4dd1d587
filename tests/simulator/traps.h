/* Breakpoints. A task goes from one access that trips them straight to the next, however many
 * passes of its loop lie between. */
#pragma once

#include "tests/simulator/task.h"

void traps_arm(struct machine *machine, struct task *task, struct armed_breakpoint breakpoint);
void traps_disarm(struct machine *machine, struct task *task);

/* Finds the next access that matters. Call it when a task's loop or buffer has changed. */
void traps_look_ahead(struct machine *machine, struct task *task);
/* Makes that access, once the task has come to it. */
void traps_make_access(struct machine *machine, struct task *task);

/* One trap on a CPU, with its jitter. */
double traps_draw_time(struct machine *machine, unsigned cpu);
