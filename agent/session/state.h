/* What the files of this folder share. */
#pragma once

#include "agent/base/interlude.h"
#include "agent/session/session.h"

extern struct subject subject HIDDEN;

/* It changes only under the lock, but for what a new thread changes. */
extern struct session {
    atomic_bool active; /* false before the start, after the end, and when not recording */
    atomic_int live_threads;
    atomic_bool heap_awaits_thread; /* to be tracked, since one thread shares none of it */
    bool collector_wanted, is_forked;
    unsigned starts; /* of collectors */
} session HIDDEN;

/* Fails after some seconds. */
bool session_lock(struct interlude *interlude);
void session_unlock(const struct interlude *interlude);
/* For the lock's holder, since the host's stack may be small. */
void session_run_on_work_stack(void (*task)(void *), void *argument);
/* Does all three. */
void run_exclusively(void (*task)(void *), void *argument);

/* Starts the collector, since there is now a second thread or shared memory. */
void session_need_collector(void);
/* Whether the process may have another collector yet. */
bool session_may_start(void);

/* The rest of session.c's are for the lock's holder. */

/* Keeps the task's descriptors from the host, if that may have other threads. */
void run_with_files(void (*task)(void *), void *argument);
void session_start_collector(void *unused);
/* At the start of a process. */
void session_start_collector_if_needed(void);
void session_deactivate(void);

/* privileges.c */
void privileges_note_collector(void); /* that the calling thread is about to start */
void privileges_note_thread_exit(void);

/* forks.c */
bool forks_follow(void);
void forks_note_thread(void);
/* Returns true if the process is still on probation, and so has nothing to write. */
bool forks_note_exit(void);
