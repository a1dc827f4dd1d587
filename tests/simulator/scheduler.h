/* Round robin on a queue for each CPU. An idle CPU steals, and a preempted task may move to a
 * shorter queue, so that all get a fair share. */
#pragma once

#include "tests/simulator/task.h"

void scheduler_wake(struct machine *machine, struct task *task);
void scheduler_block(struct machine *machine, struct task *task);
void scheduler_end_slice(struct machine *machine, struct task *task);

/* An idle one if there is any, or else the one that the collector last had. */
unsigned scheduler_cpu_for_collector(struct machine *machine);
/* The collector displaces whatever runs there, and keeps the CPU until it sleeps. */
void scheduler_run_collector(struct machine *machine, unsigned cpu);
void scheduler_stop_collector(struct machine *machine);
