/* The perf events that linesman opens. Functions return a descriptor or a negative errno. */
#pragma once

#include "linesman/basics.h"

#include <sys/types.h>

/* Enough of the stack to unwind out of a library's lock or copy routine. */
#define SAMPLED_STACK_SIZE 512

/* Samples a thread every `period` nanoseconds of its CPU time. Starts disabled. */
int clock_event_open(pid_t tid, uint64_t period);

enum breakpoint_kind { BREAK_ON_ACCESS, BREAK_ON_EXECUTION };

/* Watches an aligned word, or an instruction. Starts disabled. A word on the thread's own stack
 * must be watched without `copies_stack`: the kernel's copy would trip the watchpoints, byte by
 * byte. */
int breakpoint_open(pid_t tid, enum breakpoint_kind kind, uint64_t address, bool copies_stack);

/* Enables an event, and has the kernel stop it after `count` samples unless that is 0. */
bool event_start(int event, unsigned count);

bool event_set_period(int event, uint64_t period);

/* Sends an event's samples to the ring of another event of the same thread. */
bool event_share_ring(int event, int owner);
