/* The host's threads. They fill in their own slots; the collector reads them and frees them. */
#pragma once

#include "linesman/format.h"

#include <stdatomic.h>
#include <sys/types.h>

#define MOST_THREADS 32768

enum thread_state { THREAD_FREE, THREAD_CLAIMED, THREAD_RUNNING, THREAD_ENDED };

struct site_cache;

struct host_thread {
    uint32_t id, creator;
    pid_t tid;
    atomic_uint admission; /* see host_thread_await_admission() */
    atomic_uint yields;    /* its calls of sched_yield() */
    bool foreign;          /* started behind the hooks' back, and found by the collector */
    void *_Atomic pointer; /* its thread pointer while it runs, or NULL */
    void *routine, *argument;
    uint64_t stack_low, stack_high; /* while only claimed, the size is in stack_high */
    uint64_t start_time, end_time, cpu_time;
    char name[THREAD_NAME_SIZE]; /* at its end */
    struct site_cache *sites;    /* stays with the slot */
};

/* `on_exit` runs in each entered thread as it ends. */
bool host_threads_init(void (*on_exit)(void *thread));

/* NULL if all slots are taken. */
struct host_thread *host_thread_claim(void);

/* Makes a claimed slot the calling thread's. */
void host_thread_enter(struct host_thread *thread, uint64_t stack_low, uint64_t stack_high);
/* Waits a little for the collector to open the thread's events, so that its counts are whole. */
void host_thread_await_admission(struct host_thread *thread);
void host_thread_admit(struct host_thread *thread);
void host_thread_leave(struct host_thread *thread);

/* NULL in a thread that has not entered, or has left. */
struct host_thread *host_thread_current(void);

#define THREAD_GUESS_BITS 13
extern struct host_thread *_Atomic host_thread_guesses[1 << THREAD_GUESS_BITS] HIDDEN;

/* The same without a call, but also NULL if another thread has taken the caller's place in the
 * table. */
static inline struct host_thread *host_thread_guess(void) {
    void *pointer = __builtin_thread_pointer();
    struct host_thread *thread =
        atomic_load_explicit(&host_thread_guesses[hash_bits((uint64_t)pointer, THREAD_GUESS_BITS)],
                             memory_order_relaxed);
    return LIKELY(thread && atomic_load_explicit(&thread->pointer, memory_order_relaxed) == pointer)
               ? thread
               : NULL;
}

/* Whether the program has ever chosen CPUs for a thread. */
extern atomic_bool host_sets_affinity;

/* Forgets all threads but the caller, which gets its new tid. */
void host_threads_after_fork(void);

void host_threads_free_ended(void);

/* Whether some thread has been created and has yet to give its tid. */
bool host_threads_starting(void);

/* Slots from this one on have never been used. */
unsigned host_threads_end(void);
struct host_thread *host_thread_at(unsigned slot);
enum thread_state host_thread_state(unsigned slot);
void host_thread_set_state(struct host_thread *thread, enum thread_state state);
