/* Opens and controls single perf events. Those that open return a descriptor or a negative errno.
 */
#pragma once

#include "linesman/basics.h"

#include <linux/perf_event.h>
#include <sys/types.h>

/* Enough of the stack to unwind out of a library's lock or copy routine. */
#define SAMPLED_STACK_SIZE 512
/* Enough to reach the start of most threads. */
#define DEEP_STACK_SIZE 4096
/* That are used in one thread. An AArch64 processor may have from 2 to 16. */
#define MOST_WATCHPOINTS 4

/* What all of linesman's events have in common. They start disabled. */
struct perf_event_attr event_basics(void);
/* Likewise, for an event whose samples hold the registers and this much of the stack. */
struct perf_event_attr event_with_registers(uint32_t stack_size);

/* `leader` is a descriptor, or -1. */
int event_open(const struct perf_event_attr *event, pid_t tid, int leader);

enum breakpoint_kind { BREAK_ON_ACCESS, BREAK_ON_EXECUTION };

/* Watches an aligned word, or an instruction. A word on the thread's own stack must be watched with
 * a `stack_size` of 0: the kernel's copy would trip the watchpoints, byte by byte. Each hit
 * tells how long the thread has run since the event was enabled. */
struct perf_event_attr breakpoint_event(enum breakpoint_kind kind, uint64_t address,
                                        uint32_t stack_size);
int breakpoint_open(pid_t tid, enum breakpoint_kind kind, uint64_t address, uint32_t stack_size);

/* Enables an event, and has the kernel stop it after `count` samples unless that is 0. */
bool event_start(int event, unsigned count);
bool event_stop(int event);
bool event_set_period(int event, uint64_t period);
/* What its samples are marked with, or 0. */
uint64_t event_id(int event);
/* Sends an event's samples to the ring of another event of the same thread. */
bool event_share_ring(int event, int owner);
