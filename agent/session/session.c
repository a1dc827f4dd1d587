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
#include "agent/session/credentials.h"
#include "agent/session/enrolment.h"
#include "agent/session/repeats.h"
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
/* Likewise for the children that are sampled from their start. */
#define FREE_FORKS 16
#define TIME_PER_FORK (100 * MILLISECOND)

atomic_bool session_awaits_threads;

static struct subject subject;
static atomic_bool active; /* false before the start, after the end, and when not recording */
static atomic_int live_threads = 1;
static bool collector_wanted, dropping_root, is_forked;
static unsigned starts;
static struct credentials collector_credentials, least_credentials;
/* The thread that the collector takes after, if it may be the last to have some privilege. */
static _Atomic pthread_t privileged_thread;
static atomic_bool unlike_host; /* the collector, in its ids, capabilities or filter */
/* Wiped by any fork, since a child in a new pid namespace can have its parent's pid. */
static bool *is_own_memory;

/* Held for every change of the above. Its holder runs on the work stack. */
static struct lock lock;
static char *work_stack;

static void run_exclusively(void (*task)(void *), void *argument) {
    struct interlude interlude;
    interlude_begin_writing(&interlude);
    if (lock_take(&lock, PATIENCE)) {
        call_on_stack(task, argument, work_stack + WORK_STACK_SIZE);
        lock_release(&lock);
    }
    interlude_end(&interlude);
}

bool session_is_active(void) {
    return active && *is_own_memory && getpid() == subject.pid;
}

bool session_is_recording(void) {
    return session_is_active() && subject.state == PROCESS_RECORDING;
}

static bool may_start(void) {
    return starts < FREE_STARTS + (time_now() - subject.start_time) / TIME_PER_START;
}

static void note_collector_credentials(void) {
    collector_credentials = credentials_read();
    if (!unlike_host || starts == 1)
        least_credentials = collector_credentials;
    credentials_lower(&least_credentials, &collector_credentials);
    /* What threads gave up while there was no collector is unknown. */
    bool exceeds =
        subject.suspended || !credentials_cover(&least_credentials, &collector_credentials);
    privileged_thread = unlike_host && exceeds ? pthread_self() : 0;
}

static void start_collector(void *unused) {
    (void)unused;
    collector_wanted = true;
    session_awaits_threads = false;
    if (subject.state != PROCESS_RECORDING || collector_is_started() || !may_start())
        return;
    starts++;
    repeats_note(true);
    if (subject.dormant && subject.settings.heap)
        tracking_start();
    subject.was_dormant |= subject.dormant;
    subject.dormant = false;
    tracking_note_collector();
    subject.confined = false;
    /* The thread that it takes after may end before the others. */
    unlike_host = unlike_host && live_threads > 1;
    note_collector_credentials();
    subject.start_error = collector_start(&subject) ?: subject.start_error;
}

void session_need_collector(void) {
    if (!collector_is_started() && may_start() && session_is_recording())
        run_exclusively(start_collector, NULL);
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

static void deactivate(void) {
    active = false;
    tracking_stop();
    session_awaits_threads = false;
}

/* A process that never wanted a collector has one thread, which cannot notice a descriptor. */
static void run_with_files(void (*task)(void *), void *argument) {
    if (collector_wanted)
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
    if (!active)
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
    if (!is_forked && ending->state == PROCESS_ENDED)
        repeats_note(false);
    enrolment_say_closing_line(&subject);
    run_with_files(leave, context);
    deactivate();
}

void session_end(bool in_a_hurry) {
    if (session_is_active() && !(subject.on_probation && collector_dismiss()))
        run_exclusively(end, &(struct ending){PROCESS_ENDED, !in_a_hurry, false});
}

void session_end_for_sandbox(void) {
    if (session_is_active())
        run_exclusively(end, &(struct ending){PROCESS_SANDBOXED, true, true});
}

void session_count_thread(int change) {
    /* glibc exits the process in whichever thread ends last, and that must not be the collector. */
    if (atomic_fetch_add(&live_threads, change) + change == 0 && session_is_active())
        run_exclusively(end, &(struct ending){PROCESS_ENDED, true, true});
}

/* Only another thread can start a collector without this one's privileges. */
static void suspend(void *unused) {
    (void)unused;
    privileged_thread = 0;
    subject.suspended = true;
    collector_stop();
}

static void on_thread_exit(void *thread) {
    if (active)
        host_thread_leave(thread);
    else if (isolation_line_size && !collector_is_started())
        host_thread_set_state(thread, THREAD_FREE);
    if (privileged_thread == pthread_self() && live_threads > 1 && session_is_recording())
        run_exclusively(suspend, NULL);
    session_count_thread(-1);
}

void session_leave_thread(void) {
    struct host_thread *thread = session_is_active() ? host_thread_current() : NULL;
    /* A thread made by clone() may share its creator's keys. */
    if (thread && thread->tid == gettid())
        on_thread_exit(thread);
}

void session_note_yield(void) {
    struct host_thread *thread = host_thread_guess() ?: active ? host_thread_current() : NULL;
    if (thread)
        atomic_fetch_add_explicit(&thread->yields, 1, memory_order_relaxed);
}

static void widen(struct address_span *span, uint64_t start, uint64_t end) {
    for (uint64_t low = span->low; !low || start < low;) {
        if (atomic_compare_exchange_weak(&span->low, &low, start))
            break;
    }
    for (uint64_t high = span->high; end > high;) {
        if (atomic_compare_exchange_weak(&span->high, &high, end))
            break;
    }
}

void session_note_shared_mapping(uint64_t start, uint64_t size) {
    if (!active)
        return;
    widen(&subject.shared, start, start + size);
    widen(&subject.newly_shared, start, start + size);
    subject.mappings_changed = time_now();
    /* The caller may be an allocator. Starting a thread would call it, if it comes before the
     * hooks, and takes a lock of the loader's, whose holder in another thread may be waiting for
     * it. */
    if (subject.sees_heap && live_threads == 1)
        session_need_collector();
}

void session_after_fork(void) {
    if (subject.shared.high)
        session_need_collector();
}

bool session_note_unmapping(uint64_t start, uint64_t size) {
    bool near_shared = active && start < subject.shared.high && start + size > subject.shared.low;
    if (!near_shared)
        return false;
    uint64_t number = ++subject.unmapping_count;
    struct unmapping *entry = &subject.unmappings[number % MOST_UNMAPPINGS];
    entry->start = start;
    entry->end = start + size;
    entry->number = number;
    subject.mappings_changed = time_now();
    return true;
}

static void stop_collector(void *confined) {
    subject.confined = confined && *(bool *)confined;
    if (!may_start())
        subject.suspended = true;
    collector_stop();
}

static bool pause_if(bool needed, bool confined) {
    bool pausing = needed && collector_is_started() && session_is_active();
    if (pausing)
        run_exclusively(stop_collector, &confined);
    return pausing;
}

bool session_pause(void) {
    return pause_if(live_threads == 1, false);
}

bool session_pause_for_sandbox(void) {
    return pause_if(live_threads == 1, true);
}

bool session_pause_if_unlike_host(void) {
    return pause_if(unlike_host, false);
}

static void admit_user(void *user) {
    enrolment_admit_user(&subject, *(uid_t *)user);
}

static void prepare_for_user(void *user) {
    stop_collector(NULL);
    dropping_root = true;
    run_with_files(admit_user, user);
}

bool session_pause_for_user(uid_t real, uid_t effective, uid_t saved) {
    const uid_t unchanged = (uid_t)-1;
    bool for_good = real && effective && saved && real != unchanged && effective != unchanged &&
                    saved != unchanged;
    if (!for_good || !session_is_recording() || geteuid() != 0)
        return false;
    run_exclusively(prepare_for_user, &effective);
    return true;
}

static void follow_user(void *unused) {
    (void)unused;
    if (geteuid() != 0) {
        subject.user = geteuid();
        enrolment_follow_user(&subject);
    } else {
        enrolment_admit_user(&subject, 0);
    }
}

static void resume(void *unused) {
    if (dropping_root)
        run_with_files(follow_user, NULL);
    dropping_root = false;
    if (collector_wanted)
        start_collector(unused);
}

void session_resume(bool paused) {
    if (paused ||
        (subject.suspended && !collector_is_started() && may_start() && session_is_recording()))
        run_exclusively(resume, NULL);
}

void session_note_unlike_host(void) {
    unlike_host = true;
}

void session_note_credentials(void) {
    unlike_host = true;
    if (!collector_is_started() || !session_is_recording())
        return;
    int saved_errno = errno;
    struct credentials own = credentials_read();
    errno = saved_errno;
    session_resume(pause_if(!credentials_cover(&own, &collector_credentials), true));
}

static void say_goodbye(void *unused) {
    (void)unused;
    enrolment_say_closing_line(&subject);
}

void session_say_goodbye(void) {
    if (session_is_active())
        run_exclusively(say_goodbye, NULL);
}

static void start_collector_if_needed(void) {

    collector_wanted = false;
    starts = 0;
    *is_own_memory = true;
    session_awaits_threads = __libc_single_threaded;
    if (subject.sees_heap && (subject.shared.high || settings_sample_one_thread(&subject.settings)))
        start_collector(NULL);
    session_await_counters(host_thread_current());
}

static struct {
    struct interlude interlude;
    _Atomic pthread_t thread;
    bool frozen, in_a_rush;
} forking;

static bool forks_are_rushed(void) {
    static uint64_t spent_until;
    uint64_t now = time_now();
    if (spent_until >= now + FREE_FORKS * TIME_PER_FORK)
        return true;
    spent_until = MAX(spent_until, now) + TIME_PER_FORK;
    return false;
}

static void before_fork(void) {
    struct interlude interlude;
    if (!session_is_active() && !isolation_line_size)
        return;
    interlude_begin_writing(&interlude);
    if (!lock_take(&lock, PATIENCE)) {
        interlude_end(&interlude);
        return;
    }
    forking.interlude = interlude;
    forking.frozen = modules_freeze();
    forking.in_a_rush = forks_are_rushed() && !settings_sample_one_thread(&subject.settings);
    forking.thread = pthread_self();
}

static void after_fork_in_parent(void) {
    if (forking.thread != pthread_self())
        return;
    struct interlude interlude = forking.interlude;
    forking.thread = 0;
    if (forking.frozen)
        modules_thaw();
    lock_release(&lock);
    interlude_end(&interlude);
}

static void restart_in_child(void *unused) {
    (void)unused;
    host_threads_after_fork();
    is_forked = true;
    subject.on_probation = forking.in_a_rush;
    if (enrol_forked_child(&subject))
        start_collector_if_needed();
    else
        deactivate();
}

static void after_fork_in_child(void) {
    bool consistent = forking.thread == pthread_self() && forking.frozen;
    collector_after_fork();
    live_threads = 1;
    if (consistent) {
        modules_thaw();
        forking.frozen = false;
    }
    if (consistent && active && subject.state == PROCESS_RECORDING)
        call_on_stack(restart_in_child, NULL, work_stack + WORK_STACK_SIZE);
    else
        deactivate();
    after_fork_in_parent();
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
    bool records =
        enrol(&subject, start->arguments, start->environment) && enrolment_start_sampling(&subject);
    if (!records && !*subject.settings.isolate)
        return;
    if (!(is_own_memory = pages_map_wiped_on_fork(sizeof *is_own_memory)) ||
        !modules_init(subject.executable) || !call_stacks_init() || !blocks_init() ||
        !host_threads_init(on_thread_exit) || !enter_main_thread() ||
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) != 0) {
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
    active = true;
    subject.has_glibc_heap = start->sees_heap && start->has_glibc_heap;
    if (subject.settings.heap && !subject.dormant)
        tracking_start();
    start_collector_if_needed();
}

void session_begin(const struct session_start *start) {
    /* In a set-uid program the environment belongs to someone less trusted. */
    if (!getauxval(AT_SECURE) && (work_stack = pages_map(WORK_STACK_SIZE)))
        run_exclusively(begin, (void *)start);
    if (!tracking_is_on())
        tracking_stop();
}
