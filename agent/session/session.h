/* Decides when this process is recorded and when it needs a collector. The hooks call these, on
 * host threads; all of them keep errno. */
#pragma once

#include "agent/process/subject.h"

/* Read in every calloc(). */
extern atomic_bool session_awaits_threads HIDDEN;

struct session_start {
    int argument_count;
    char *const *environment;
    __typeof__(&pthread_create) create_thread;
    bool sees_heap; /* no allocator comes before the agent's hooks */
    bool has_glibc_heap;
};

/* Call it inside a detour. */
void session_begin(const struct session_start *start);

/* At exit(). `in_a_hurry` is for _exit(), which may be running in a signal handler. */
void session_end(bool in_a_hurry);

/* Ends the recording before the host installs a filter that would kill it for the agent's calls. */
void session_end_for_sandbox(void);

/* False also in a child that has come from vfork() or a raw system call. */
bool session_is_active(void);
/* Active, and short of the duration and the size cap. */
bool session_is_recording(void);

/* Whether a new thread is to get a slot. */
bool session_follows_threads(void);

/* The host is about to start a thread. */
void session_expect_thread(void);

/* Once fork() has returned, every allocator is usable again. */
void session_after_fork(void);

/* The calling thread is leaving by a raw system call, which runs no destructors. */
void session_leave_thread(void);
/* Counts a sched_yield() of the calling thread. */
void session_note_yield(void);

/* With `events` set, holds the calling thread until they count for it. */
struct host_thread;
void session_await_counters(struct host_thread *thread);
/* Counts the threads whose end the agent will see. */
void session_count_thread(int change);

void session_note_shared_mapping(uint64_t start, uint64_t size);
/* Returns whether that may have been a shared mapping. */
bool session_note_unmapping(uint64_t start, uint64_t size);

/* These remove the collector for a call. Give the result to session_resume(), which starts a new
 * one with the caller's privileges. */

/* For a call that a second thread would upset or escape, if the host has just one thread. */
bool session_pause(void);
/* Likewise, for one that may forbid the next collector to write. */
bool session_pause_for_sandbox(void);
/* For one that glibc repeats in all threads. It aborts if their results differ. */
bool session_pause_if_unlike_host(void);
/* If root is about to become these ids for good. */
bool session_pause_for_user(uid_t real, uid_t effective, uid_t saved);
void session_resume(bool paused);

/* The calling thread has changed its own ids or capabilities. If it cannot go back to those
 * of the collector, it gets a new collector. */
void session_note_credentials(void);
/* It has changed in some other way. This makes no system call, which a new filter might kill. */
void session_note_unlike_host(void);

/* Prints the closing line now, because stderr is about to be closed. */
void session_say_goodbye(void);
