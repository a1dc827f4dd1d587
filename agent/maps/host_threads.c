#include "agent/maps/host_threads.h"

#include "agent/base/lock.h"
#include "agent/base/pages.h"
#include "agent/maps/blocks.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static struct table {
    atomic_uchar states[MOST_THREADS];
    struct host_thread threads[MOST_THREADS];
} * table;
static atomic_uint slots_end, last_id;
struct host_thread *_Atomic host_thread_guesses[1 << THREAD_GUESS_BITS];

/* A key, because thread-local data in the agent would make pthread_create() allocate more. */
static pthread_key_t current_key;

bool host_threads_init(void (*on_exit)(void *thread)) {
    table = pages_map(sizeof *table);
    return table && pthread_key_create(&current_key, on_exit) == 0;
}

static unsigned slot_of(const struct host_thread *thread) {
    return (unsigned)(thread - table->threads);
}

struct host_thread *host_thread_claim(void) {
    for (unsigned slot = 0; slot < MOST_THREADS; slot++) {
        unsigned char expected = THREAD_FREE;
        if (table->states[slot] != THREAD_FREE ||
            !atomic_compare_exchange_strong(&table->states[slot], &expected, THREAD_CLAIMED))
            continue;
        for (unsigned end = slots_end; end <= slot;)
            atomic_compare_exchange_weak(&slots_end, &end, slot + 1);
        struct host_thread *thread = &table->threads[slot];
        *thread = (struct host_thread){.id = ++last_id, .sites = thread->sites};
        return thread;
    }
    return NULL;
}

void host_thread_enter(struct host_thread *thread, uint64_t stack_low, uint64_t stack_high) {
    thread->tid = gettid();
    thread->start_time = time_now();
    thread->stack_low = stack_low;
    thread->stack_high = stack_high;
    if (stack_low)
        blocks_add(&(struct block){stack_low, stack_high - stack_low, thread->start_time,
                                   .owner = OWNER_IS_THREAD | slot_of(thread)},
                   UINT64_MAX);
    pthread_setspecific(current_key, thread);
    thread->pointer = __builtin_thread_pointer();
    host_thread_guesses[hash_bits((uint64_t)thread->pointer, THREAD_GUESS_BITS)] = thread;
    host_thread_set_state(thread, THREAD_RUNNING);
}

enum admission { UNADMITTED, AWAITED, ADMITTED };

void host_thread_await_admission(struct host_thread *thread) {
    unsigned expected = UNADMITTED;
    if (atomic_compare_exchange_strong(&thread->admission, &expected, AWAITED))
        futex_wait(&thread->admission, AWAITED, 50 * MILLISECOND);
}

void host_thread_admit(struct host_thread *thread) {
    if (atomic_exchange(&thread->admission, ADMITTED) == AWAITED)
        futex_wake_all(&thread->admission);
}

void host_thread_leave(struct host_thread *thread) {
    int saved_errno = errno;
    blocks_remove(thread->stack_low, NULL);
    prctl(PR_GET_NAME, thread->name);
    thread->cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    thread->end_time = time_now();
    host_thread_set_state(thread, THREAD_ENDED);
    errno = saved_errno;
}

struct host_thread *host_thread_current(void) {
    return pthread_getspecific(current_key);
}

void host_threads_after_fork(void) {
    struct host_thread *survivor = host_thread_current();
    for (unsigned slot = 0; slot < slots_end; slot++) {
        struct host_thread *thread = &table->threads[slot];
        if (thread == survivor || table->states[slot] == THREAD_FREE)
            continue;
        if (table->states[slot] == THREAD_RUNNING && !thread->foreign)
            blocks_remove(thread->stack_low, NULL);
        host_thread_set_state(thread, THREAD_FREE);
    }
    if (survivor) {
        survivor->tid = gettid();
        survivor->creator = 0;
        survivor->admission = UNADMITTED;
        survivor->start_time = time_now();
    } else if ((survivor = host_thread_claim())) {
        host_thread_enter(survivor, 0, 0);
    }
}

void host_threads_free_ended(void) {
    for (unsigned slot = 0; slot < slots_end; slot++) {
        if (table->states[slot] == THREAD_ENDED)
            table->states[slot] = THREAD_FREE;
    }
}

bool host_threads_starting(void) {
    return memchr((void *)table->states, THREAD_CLAIMED, slots_end);
}

unsigned host_threads_end(void) {
    return slots_end;
}

struct host_thread *host_thread_at(unsigned slot) {
    return &table->threads[slot];
}

enum thread_state host_thread_state(unsigned slot) {
    return table->states[slot];
}

void host_thread_set_state(struct host_thread *thread, enum thread_state state) {
    if (state != THREAD_RUNNING)
        thread->pointer = NULL;
    table->states[slot_of(thread)] = (unsigned char)state;
}

atomic_bool host_sets_affinity;
