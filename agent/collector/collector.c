#include "agent/collector/collector.h"

#include "agent/base/detour.h"
#include "agent/base/lock.h"
#include "agent/base/pages.h"
#include "agent/collector/work.h"
#include "agent/heap/tracking.h"
#include "agent/maps/modules.h"
#include "agent/plan/ticks.h"
#include "agent/threads/scheduling.h"

#include <errno.h>
#include <linux/close_range.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STACK_SIZE (1 * MIB)
#define PATIENCE (1 * SECOND)
/* A process on probation is sampled after this much CPU time, or that much time. */
#define PROBATION_TIME (10 * MILLISECOND)
#define LONGEST_PROBATION SECOND

static struct {
    void *stack;
    size_t stack_size, detour_mark;
    pthread_t thread;
    _Atomic pid_t tid;
    atomic_bool started, stop_wanted, accepts_threads;
    atomic_bool dozing, has_company; /* during probation */
    atomic_uint bell, finished;
} collector;

static void sleep_until(struct work *work, uint64_t deadline) {
    for (uint64_t now; (now = time_now()) < deadline;) {
        unsigned bell = collector.bell;
        if (collector.stop_wanted)
            return;
        collector.accepts_threads = true;
        if (!work_admit_threads(work))
            collector.accepts_threads = false;
        futex_wait(&collector.bell, bell, deadline - now);
    }
}

static void announce_finished(const struct subject *subject) {
    if (subject->state != PROCESS_RECORDING || subject->lacks_private_descriptors)
        tracking_stop();
    collector.accepts_threads = false;
    collector.finished = true;
    futex_wake_all(&collector.finished);
}

/* Fails if the collector is stopped first. */
static bool wait_out_probation(const struct subject *subject) {
    for (uint64_t pause = PROBATION_TIME;; pause = MIN(2 * pause, CALM_TICK)) {
        unsigned bell = collector.bell;
        if (!collector.dozing)
            return false;
        if (collector.has_company || time_now() >= subject->start_time + LONGEST_PROBATION ||
            clock_read(CLOCK_PROCESS_CPUTIME_ID) >=
                subject->totals.cpu_time_before + PROBATION_TIME)
            return atomic_exchange(&collector.dozing, false);
        futex_wait(&collector.bell, bell, pause);
    }
}

static void *run(void *context) {
    struct subject *subject = context;
    collector.tid = gettid();
    prctl(PR_SET_NAME, "linesman");
    if (syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) != 0)
        subject->lacks_private_descriptors = true;
    if (subject->on_probation && !wait_out_probation(subject))
        return NULL;
    prctl(PR_SET_TIMERSLACK, MICROSECOND); /* joint rounds must start on time */
    struct work *work = subject->lacks_private_descriptors ? NULL : work_create(subject);
    if (!work) {
        announce_finished(subject);
        return NULL;
    }
    uint64_t next_tick = 0;
    do {
        sleep_until(work, next_tick);
        next_tick = work_tick(work, collector.stop_wanted);
    } while (next_tick);
    announce_finished(subject);
    bool orphaned = work_is_orphaned(work);
    work_destroy(work);
    /* The host's last thread left by a raw system call, which runs no exit handlers either. */
    if (orphaned)
        syscall(SYS_exit, 0);
    return NULL;
}

static int create_thread(struct subject *subject) {
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_t outer = detour_begin();
    pthread_attr_init(&attributes);
    int error = pthread_attr_setstack(&attributes, collector.stack, collector.stack_size);
    if (!error)
        error = pthread_attr_setsigmask_np(&attributes, &all);
    if (!error)
        error = subject->create_thread(&collector.thread, &attributes, run, subject);
    pthread_attr_destroy(&attributes);
    detour_end(outer);
    return error;
}

int collector_start(struct subject *subject) {
    /* glibc takes the host's thread-local data out of the stack. */
    collector.stack_size = roundup(STACK_SIZE + modules_thread_local_size(), STACK_SIZE);
    if (!collector.stack) {
        collector.stack = pages_map(collector.stack_size);
        collector.detour_mark = detour_mark();
    }
    /* The last collector has been joined, or was left behind by a fork. */
    detour_rewind(collector.detour_mark);
    collector.stop_wanted = false;
    collector.finished = false;
    collector.tid = 0;
    collector.dozing = subject->on_probation;
    int error = collector.stack ? create_thread(subject) : ENOMEM;
    collector.started = !error;
    if (!error)
        scheduling_set_up_collector(collector.thread);
    return error;
}

bool collector_is_started(void) {
    return collector.started;
}

static void ring_bell(void) {
    collector.bell++;
    futex_wake_all(&collector.bell);
}

void collector_notice_thread(void) {
    if ((collector.dozing && !atomic_exchange(&collector.has_company, true)) ||
        atomic_exchange(&collector.accepts_threads, false))
        ring_bell();
}

bool collector_dismiss(void) {
    bool dozing = collector.started && atomic_exchange(&collector.dozing, false);
    if (dozing)
        collector.finished = true;
    return dozing;
}

void collector_finish(void) {
    if (!collector.started || collector_dismiss())
        return;
    collector.stop_wanted = true;
    ring_bell();
    uint64_t deadline = time_now() + PATIENCE;
    for (uint64_t now; !collector.finished && (now = time_now()) < deadline;)
        futex_wait(&collector.finished, false, deadline - now);
}

void collector_stop(void) {
    if (!collector.started)
        return;
    collector_finish();
    ring_bell();
    uint64_t deadline = time_now() + PATIENCE;
    struct timespec until = {(time_t)(deadline / SECOND), (long)(deadline % SECOND)};
    if (pthread_clockjoin_np(collector.thread, NULL, CLOCK_MONOTONIC, &until) != 0)
        return;
    scheduling_await_removal(collector.tid, deadline);
    collector.started = false;
}

void collector_after_fork(void) {
    collector.started = false;
    collector.accepts_threads = false;
    collector.has_company = false;
}
