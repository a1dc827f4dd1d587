/* What the kernel's scheduler knows of one of the process's threads. */
#pragma once

#include "linesman/basics.h"

#include <sys/types.h>

/* These two are in nanoseconds since its start, and 0 if unknown. */
uint64_t scheduling_cpu_time(pid_t tid);
uint64_t scheduling_queue_time(pid_t tid); /* ready to run, but without a CPU */

/* The letter that ps shows, or 0. 'R' is for a thread that runs, or waits for nothing but a CPU. */
char scheduling_state(pid_t tid);

/* 1 more than the only CPU that it may run on, or 0 if it has several. A tid of 0 is the caller. */
uint32_t scheduling_only_cpu(pid_t tid);
