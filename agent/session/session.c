#include "agent/session/session.h"

#include "agent/base/interlude.h"
#include "agent/base/lock.h"
#include "agent/base/pages.h"
#include "agent/base/say.h"
#include "agent/collector/collector.h"
#include "agent/heap/isolation.h"
#include "agent/heap/tracking.h"
#include "agent/maps/host_threads.h"
#include "agent/session/aside.h"
#include "agent/session/enrolment.h"
#include "agent/session/repeats.h"
#include "agent/session/state.h"
#include "agent/threads/scheduling.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#define PATIENCE (3 * SECOND)
#define WORK_STACK_SIZE (256 * KIB)
#define LARGEST_MAIN_STACK (64 * MIB)
/* A start takes half a millisecond and a directory, and some hosts ask for one at every request. */
#define FREE_STARTS 16
#define TIME_PER_START (10 * SECOND)

atomic_bool session_awaits_threads;

struct subject subject;
struct session session = {.live_threads = 1};

/* Wiped by any fork, since a child in a new pid namespace can have its parent's pid. */
static bool *is_own_memory;
static struct lock lock;
static char *work_stack;

void session_run_on_work_stack(void (*task)(void *), void *argument) {
    call_on_stack(task, argument, work_stack + WORK_STACK_SIZE);
}

bool session_lock(struct interlude *interlude) {
    interlude_begin_writing(interlude);
    if (lock_take(&lock, PATIENCE))
        return true;
    interlude_end(interlude);
    return false;
}

void session_unlock(const struct interlude *interlude) {
    lock_release(&lock);
    interlude_end(interlude);
}

void run_exclusively(void (*task)(void *), void *argument) {
    struct interlude interlude;
    if (!session_lock(&interlude))
        return;
    session_run_on_work_stack(task, argument);
    session_unlock(&interlude);
}

bool session_is_active(void) {
    return session.active && *is_own_memory && getpid() == subject.pid;
}

bool session_is_recording(void) {
    return session_is_active() && subject.state == PROCESS_RECORDING;
}

bool session_may_start(void) {
    return session.starts < FREE_STARTS + (time_now() - subject.start_time) / TIME_PER_START;
}

void session_start_collector(void *unused) {
    (void)unused;
    session.collector_wanted = true;
    session_awaits_threads = false;
    if (subject.state != PROCESS_RECORDING || collector_is_started() || !session_may_start())
        return;
    session.starts++;
    repeats_note(true);
    subject.dormant = false;
    tracking_note_collector();
    subject.confined = false;
    privileges_note_collector();
    subject.start_error = collector_start(&subject) ?: subject.start_error;
}

void session_need_collector(void) {
    if (!collector_is_started() && session_may_start() && session_is_recording())
        run_exclusively(session_start_collector, NULL);
}

bool session_follows_threads(void) {
    if (collector_is_started() || subject.suspended)
        return session_is_recording();
    return isolation_line_size;
}

void session_await_counters(struct host_thread *thread) {
    if (*subject.settings.events && !subject.settings.delay && thread && collector_is_started())
        host_thread_await_admission(thread);
}

static void set_final_state(enum process_state state) {
    enum process_state expected = PROCESS_RECORDING;
    atomic_compare_exchange_strong(&subject.state, &expected, state);
}

void session_deactivate(void) {
    session.active = false;
    session.heap_awaits_thread = false;
    tracking_stop();
    session_awaits_threads = false;
}

void run_with_files(void (*task)(void *), void *argument) {
    if (session.collector_wanted)
        run_aside(task, argument);
    else
        task(argument);
}

struct ending {
    enum process_state state;
    bool may_start_collector, removes_collector;
};

static void leave(void *ending) {
    enrolment_leave(&subject, ((struct ending *)ending)->state == PROCESS_SANDBOXED);
}

static void end(void *context) {
    const struct ending *ending = context;
    if (!session.active)
        return;
    bool was_recording = subject.state == PROCESS_RECORDING;
    set_final_state(ending->state);
    /* A process that never needed a collector gets one now, to write out its first samples. */
    if (was_recording && ending->may_start_collector && !collector_is_started() &&
        ring_has_data(&subject.early_ring))
        collector_start(&subject);
    if (ending->removes_collector)
        collector_stop();
    else
        collector_finish();
    if (!session.is_forked && ending->state == PROCESS_ENDED)
        repeats_note(false);
    enrolment_say_closing_line(&subject);
    run_with_files(leave, context);
    session_deactivate();
}

void session_end(bool in_a_hurry) {
    if (session_is_active() && !forks_note_exit())
        run_exclusively(end, &(struct ending){PROCESS_ENDED, !in_a_hurry, false});
}

void session_end_for_sandbox(void) {
    if (session_is_active())
        run_exclusively(end, &(struct ending){PROCESS_SANDBOXED, true, true});
}

void session_expect_thread(void) {
    forks_note_thread();
    if (session.heap_awaits_thread && session_is_recording() &&
        atomic_exchange(&session.heap_awaits_thread, false)) {
        subject.missed_blocks = true;
        tracking_start_late(subject.start_time);
    }
    session_need_collector();
}

void session_count_thread(int change) {
    /* glibc exits the process in whichever thread ends last, and that must not be the collector. */
    if (atomic_fetch_add(&session.live_threads, change) + change == 0 && session_is_active())
        run_exclusively(end, &(struct ending){PROCESS_ENDED, true, true});
}

static void on_thread_exit(void *thread) {
    if (session.active)
        host_thread_leave(thread);
    else if (isolation_line_size && !collector_is_started())
        host_thread_set_state(thread, THREAD_FREE);
    privileges_note_thread_exit();
    session_count_thread(-1);
}

void session_leave_thread(void) {
    struct host_thread *thread = session_is_active() ? host_thread_current() : NULL;
    /* A thread made by clone() may share its creator's keys. */
    if (thread && thread->tid == gettid())
        on_thread_exit(thread);
}

void session_note_yield(void) {
    struct host_thread *thread = host_thread_guess()
                                     ?: session.active ? host_thread_current()
                                                       : NULL;
    if (thread)
        atomic_fetch_add_explicit(&thread->yields, 1, memory_order_relaxed);
}

static void say_goodbye(void *unused) {
    (void)unused;
    enrolment_say_closing_line(&subject);
}

void session_say_goodbye(void) {
    if (session_is_active())
        run_exclusively(say_goodbye, NULL);
}

void session_start_collector_if_needed(void) {
    session.collector_wanted = false;
    session.starts = 0;
    *is_own_memory = true;
    session_awaits_threads = __libc_single_threaded;
    if (subject.sees_heap && (subject.shared.high || settings_sample_one_thread(&subject.settings)))
        session_start_collector(NULL);
    session_await_counters(host_thread_current());
}

static bool enter_main_thread(void) {
    extern void *__libc_stack_end; /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
    struct host_thread *thread = host_thread_claim();
    struct rlimit limit;
    if (!thread || getrlimit(RLIMIT_STACK, &limit) != 0)
        return false;
    uint64_t high = (uint64_t)__libc_stack_end;
    host_thread_enter(thread, high - MIN(limit.rlim_cur, LARGEST_MAIN_STACK), high);
    return true;
}

static void begin(void *context) {
    const struct session_start *start = context;
    say_init();
    subject.create_thread = start->create_thread;
    subject.user = geteuid();
    bool records = enrol(&subject, start->argument_count, start->environment) &&
                   enrolment_start_sampling(&subject);
    if (!records && !*subject.settings.isolate)
        return;
    if (!(is_own_memory = pages_map_wiped_on_fork(sizeof *is_own_memory)) ||
        !modules_init(subject.executable) || !call_stacks_init() || !blocks_init() ||
        !host_threads_init(on_thread_exit) || !enter_main_thread() || !forks_follow()) {
        ring_unmap(&subject.early_ring);
        say("not recording: out of memory; raise ulimit -v");
        return;
    }
    subject.has_unwinder = unwinder_load();
    isolation_start(&subject.settings);
    if (!records)
        return;
    subject.sees_heap = start->sees_heap;
    scheduling_note_first_cpus();
    session.active = true;
    subject.has_glibc_heap = start->sees_heap && start->has_glibc_heap;
    session.heap_awaits_thread = subject.settings.heap && subject.dormant;
    if (subject.settings.heap && !subject.dormant)
        tracking_start();
    session_start_collector_if_needed();
}

void session_begin(const struct session_start *start) {
    /* In a set-uid program the environment belongs to someone less trusted. */
    if (!getauxval(AT_SECURE) && (work_stack = pages_map(WORK_STACK_SIZE)))
        run_exclusively(begin, (void *)start);
    if (!tracking_is_on())
        tracking_stop();
}
