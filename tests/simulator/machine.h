/* Runs a program on simulated hardware, from one event to the next. */
#pragma once

#include "tests/simulator/task.h"

#define START_TIME SECOND

/* `padded` is the twin that the program's cost is reckoned against, or NULL. */
struct machine *machine_new(const struct hardware *hardware, const struct program *program,
                            const struct program *padded, uint64_t duration, GRand *random);
void machine_free(struct machine *machine);

void machine_run(struct machine *machine, uint64_t until);
/* Runs until the collector has a CPU. */
void machine_wake_collector(struct machine *machine);

/* Starts a thread's clock afresh, or stops it with a period of 0. */
void machine_set_period(struct machine *machine, struct task *task, uint64_t period);
uint64_t machine_cpu_time(struct machine *machine, struct task *task);
