/* What the kernel's scheduler knows of one of the process's threads. */
#pragma once

#include "linesman/basics.h"

#include <pthread.h>
#include <sys/types.h>

/* These two are in nanoseconds since its start, and 0 if unknown. */
uint64_t scheduling_cpu_time(pid_t tid);
uint64_t scheduling_queue_time(pid_t tid); /* ready to run, but without a CPU */

/* The letter that ps shows, or 0. 'R' is for a thread that runs, or waits for nothing but a CPU. */
char scheduling_state(pid_t tid);

/* Waits until the kernel no longer counts a thread that is ending. */
void scheduling_await_removal(pid_t tid, uint64_t deadline);

/* Call it before the program can change its affinity. */
void scheduling_note_first_cpus(void);
/* Asks for short time slices. Since Linux 6.12, that gets the thread a CPU soon after it wakes,
 * however many are waiting, though no more CPU time. One that has inherited a real-time policy
 * would starve behind its creator, so it gets the normal one and the CPUs that the process began
 * with. */
void scheduling_set_up_collector(pthread_t thread);

/* How many CPUs it may run on, or 0 if that is unknown. A tid of 0 is the caller. */
unsigned scheduling_cpu_count(pid_t tid);
/* 1 more than the only one, or 0 if it has several. */
uint32_t scheduling_only_cpu(pid_t tid);
