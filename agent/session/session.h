/* Decides when this process is recorded and when it needs a collector. The hooks call these, on
 * host threads; all of them keep errno. */
#pragma once

#include "agent/process/subject.h"

/* Read on every allocation. */
extern atomic_bool session_tracks_heap, session_awaits_threads;

struct session_start {
    char *const *environment;
    __typeof__(&pthread_create) create_thread;
    bool sees_heap;    /* no allocator comes before the agent's hooks */
    bool packs_blocks; /* the allocator is not glibc's */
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

/* There is now something to share. */
void session_need_collector(void);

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

/* Removes the collector for a call that a second thread would upset, if the host has just one
 * thread. Give the result to session_resume(). */
bool session_pause(void);
/* As session_pause(), but with any number of threads, if root is about to become these ids for
 * good. */
bool session_pause_for_user(uid_t real, uid_t effective, uid_t saved);
void session_resume(bool paused);

/* Prints the closing line now, because stderr is about to be closed. */
void session_say_goodbye(void);
