/* Replaces the collector, so that it keeps no privilege that the host has given up. */
#include "agent/collector/collector.h"
#include "agent/session/credentials.h"
#include "agent/session/enrolment.h"
#include "agent/session/state.h"

#include <errno.h>
#include <unistd.h>

static bool dropping_root;
static struct credentials collector_credentials, least_credentials;
/* The thread that the collector takes after, if it may be the last to have some privilege. */
static _Atomic pthread_t privileged_thread;
static atomic_bool unlike_host; /* the collector, in its ids, capabilities or filter */

void privileges_note_collector(void) {
    /* The thread that it takes after may end before the others. */
    unlike_host = unlike_host && session.live_threads > 1;
    collector_credentials = credentials_read();
    if (!unlike_host || session.starts == 1)
        least_credentials = collector_credentials;
    credentials_lower(&least_credentials, &collector_credentials);
    /* What threads gave up while there was no collector is unknown. */
    bool exceeds =
        subject.suspended || !credentials_cover(&least_credentials, &collector_credentials);
    privileged_thread = unlike_host && exceeds ? pthread_self() : 0;
}

/* Only another thread can start a collector without this one's privileges. */
static void suspend(void *unused) {
    (void)unused;
    privileged_thread = 0;
    subject.suspended = true;
    collector_stop();
}

void privileges_note_thread_exit(void) {
    if (privileged_thread == pthread_self() && session.live_threads > 1 && session_is_recording())
        run_exclusively(suspend, NULL);
}

static void stop_collector(void *confined) {
    subject.confined = confined && *(bool *)confined;
    if (!session_may_start())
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
    return pause_if(session.live_threads == 1, false);
}

bool session_pause_for_sandbox(void) {
    return pause_if(session.live_threads == 1, true);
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
    if (session.collector_wanted)
        session_start_collector(unused);
}

void session_resume(bool paused) {
    if (paused || (subject.suspended && !collector_is_started() && session_may_start() &&
                   session_is_recording()))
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
