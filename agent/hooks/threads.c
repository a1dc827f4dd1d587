/* Thread creation. A new thread fills in its slot; the collector opens its events. */
#include "agent/collector/collector.h"
#include "agent/hooks/next.h"
#include "agent/maps/host_threads.h"
#include "agent/session/session.h"

#include <errno.h>
#include <stdarg.h>

/* More than the thread descriptor that glibc keeps at the top of a stack. */
#define STACK_SLACK (4 * KIB)

static size_t stack_size_of(const pthread_attr_t *attributes) {
    pthread_attr_t defaults;
    size_t size = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
    return size;
}

/* Returns NULL if the thread is to be started untouched. */
static struct host_thread *prepare(const pthread_attr_t *attributes, void *routine,
                                   void *argument) {
    session_expect_thread();
    struct host_thread *thread = session_follows_threads() ? host_thread_claim() : NULL;
    if (!thread)
        return NULL;
    struct host_thread *creator = host_thread_current();
    thread->creator = creator ? creator->id : 0;
    thread->routine = routine;
    thread->argument = argument;
    thread->stack_high = stack_size_of(attributes);
    session_count_thread(1);
    return thread;
}

static void abandon(struct host_thread *thread) {
    host_thread_set_state(thread, THREAD_FREE);
    session_count_thread(-1);
}

static void enter(struct host_thread *thread, void *top) {
    int saved_errno = errno;
    uint64_t low = (uint64_t)pthread_self() + STACK_SLACK - thread->stack_high;
    host_thread_enter(thread, MIN(low, (uint64_t)top), (uint64_t)top);
    collector_notice_thread();
    session_await_counters(thread);
    errno = saved_errno;
}

/* Both end in a tail call, which leaves no frame of the agent's in the host's backtraces. */
static void *run_posix_thread(void *slot) {
    struct host_thread *thread = slot;
    enter(thread, __builtin_dwarf_cfa());
    return ((void *(*)(void *))thread->routine)(thread->argument);
}

static int run_c11_thread(void *slot) {
    struct host_thread *thread = slot;
    enter(thread, __builtin_dwarf_cfa());
    return ((thrd_start_t)thread->routine)(thread->argument);
}

HOOK int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                        void *(*routine)(void *), void *argument) {
    struct host_thread *thread = prepare(attributes, routine, argument);
    if (!thread)
        return next()->pthread_create(handle, attributes, routine, argument);
    int error = next()->pthread_create(handle, attributes, run_posix_thread, thread);
    if (error)
        abandon(thread);
    return error;
}

HOOK int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument) {
    struct host_thread *thread = prepare(NULL, routine, argument);
    if (!thread)
        return next()->thrd_create(handle, routine, argument);
    int result = next()->thrd_create(handle, run_c11_thread, thread);
    if (result != thrd_success)
        abandon(thread);
    return result;
}

/* Such a thread may have no thread-local storage, so it is left for the collector to find. */
HOOK int clone(int (*routine)(void *), void *stack, int flags, void *argument, ...) {
    va_list rest;
    va_start(rest, argument);
    void *parent_tid = va_arg(rest, void *), *tls = va_arg(rest, void *);
    void *child_tid = va_arg(rest, void *);
    va_end(rest);
    if (flags & CLONE_THREAD)
        session_expect_thread();
    return next()->clone(routine, stack, flags, argument, parent_tid, tls, child_tid);
}
