/* Carries the session into a forked child. */
#include "agent/base/pages.h"
#include "agent/collector/collector.h"
#include "agent/heap/isolation.h"
#include "agent/heap/tracking.h"
#include "agent/maps/host_threads.h"
#include "agent/maps/modules.h"
#include "agent/session/enrolment.h"
#include "agent/session/state.h"

/* Sampling a child from its start takes a millisecond and a directory, and some hosts fork at every
 * request. Children beyond these are put on probation. */
#define FREE_FORKS 16
#define TIME_PER_FORK (100 * MILLISECOND)
/* Once so many children have ended, and none has had threads, the next are expected to have none.
 * Tracking their heaps would cost each a copy of the tables. */
#define ENOUGH_LONE_CHILDREN 8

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
    if ((!session_is_active() && !isolation_line_size) || !session_lock(&interlude))
        return;
    forking.interlude = interlude;
    forking.frozen = modules_freeze();
    forking.in_a_rush = forks_are_rushed() && !settings_sample_one_thread(&subject.settings);
    if (!subject.offspring)
        subject.offspring = pages_map_shared(sizeof *subject.offspring);
    forking.thread = pthread_self();
}

static void after_fork_in_parent(void) {
    if (forking.thread != pthread_self())
        return;
    struct interlude interlude = forking.interlude;
    forking.thread = 0;
    if (forking.frozen)
        modules_thaw();
    session_unlock(&interlude);
}

static bool children_stay_alone(void) {
    return subject.offspring && subject.offspring->ended >= ENOUGH_LONE_CHILDREN &&
           !subject.offspring->had_threads && !settings_sample_one_thread(&subject.settings);
}

static void restart_in_child(void *unused) {
    (void)unused;
    host_threads_after_fork();
    session.is_forked = true;
    subject.on_probation = forking.in_a_rush;
    if (children_stay_alone() && tracking_is_on()) {
        tracking_stop();
        session.heap_awaits_thread = true;
    }
    if (enrol_forked_child(&subject))
        session_start_collector_if_needed();
    else
        session_deactivate();
}

static void after_fork_in_child(void) {
    bool consistent = forking.thread == pthread_self() && forking.frozen;
    collector_after_fork();
    session.live_threads = 1;
    if (consistent) {
        modules_thaw();
        forking.frozen = false;
    }
    if (consistent && session.active && subject.state == PROCESS_RECORDING)
        session_run_on_work_stack(restart_in_child, NULL);
    else
        session_deactivate();
    after_fork_in_parent();
}

void forks_note_thread(void) {
    if (session.is_forked && subject.offspring && !subject.offspring->had_threads)
        subject.offspring->had_threads = true;
}

bool forks_note_exit(void) {
    if (session.is_forked && subject.offspring && subject.offspring->ended < ENOUGH_LONE_CHILDREN)
        subject.offspring->ended++;
    if (!subject.on_probation || subject.suspended)
        return false;
    if (!session.collector_wanted)
        return true;
    if (!collector_dismiss())
        return false;
    if (subject.offspring)
        subject.offspring->unsampled_time += clock_read(CLOCK_PROCESS_CPUTIME_ID);
    return true;
}

bool forks_follow(void) {
    return pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}

void session_after_fork(void) {
    if (subject.shared.high)
        session_need_collector();
}
