/* The agent's own thread. It has all signals blocked and a descriptor table of its own.
 * Callers keep to one thread at a time, except for collector_notice_thread(). */
#pragma once

#include "agent/process/subject.h"

/* Returns 0 or an errno. */
int collector_start(struct subject *subject);
bool collector_is_started(void);

/* Asks for a new thread to be sampled without waiting for the next tick. */
void collector_notice_thread(void);

/* Has it write out what it holds, and waits a second at most. Async-signal-safe. */
void collector_finish(void);

/* Finishes it, and waits until the kernel no longer counts its thread. It can be started again. */
void collector_stop(void);

void collector_after_fork(void);

/* Keeps one that is still waiting out its process's probation from ever starting. Fails if there is
 * no such. */
bool collector_dismiss(void);
