/* Calls that change what the process may do, and that the collector must not get in the way of. */
#include "agent/hooks/arguments.h"
#include "agent/hooks/next.h"
#include "agent/maps/host_threads.h"
#include "agent/session/sandbox.h"
#include "agent/session/session.h"
#include "common/perf/calls.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#define AROUND(pause, call)                                                                        \
    __extension__({                                                                                \
        bool paused = (pause);                                                                     \
        __auto_type result = (call);                                                               \
        session_resume(paused);                                                                    \
        result;                                                                                    \
    })

/* The kernel refuses some namespaces to a process with two threads. */
HOOK int unshare(int flags) {
    return AROUND(session_pause(), next()->unshare(flags));
}

HOOK int setns(int fd, int type) {
    return AROUND(session_pause(), next()->setns(fd, type));
}

/* The call changes the calling thread alone, and not the collector. */
#define IN_OWN_THREAD(call)                                                                        \
    __extension__({                                                                                \
        __auto_type own_result = (call);                                                           \
        if (own_result >= 0)                                                                       \
            session_note_credentials();                                                            \
        own_result;                                                                                \
    })

HOOK int capset(void *header, const void *data) {
    return IN_OWN_THREAD(next()->capset(header, data));
}

static bool pause_for_user(uid_t real, uid_t effective, uid_t saved) {
    return session_pause_for_user(real, effective, saved) || session_pause_if_unlike_host();
}

HOOK int setuid(uid_t user) {
    return AROUND(pause_for_user(user, user, user), next()->setuid(user));
}

HOOK int setreuid(uid_t real, uid_t effective) {
    return AROUND(pause_for_user(real, effective, effective), next()->setreuid(real, effective));
}

HOOK int setresuid(uid_t real, uid_t effective, uid_t saved) {
    return AROUND(pause_for_user(real, effective, saved),
                  next()->setresuid(real, effective, saved));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists in their own parentheses. */
#define IN_ALL_THREADS(name, parameters, arguments)                                                \
    HOOK int name parameters {                                                                     \
        return AROUND(session_pause_if_unlike_host(), next()->name arguments);                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

IN_ALL_THREADS(seteuid, (uid_t user), (user))
IN_ALL_THREADS(setgid, (gid_t group), (group))
IN_ALL_THREADS(setegid, (gid_t group), (group))
IN_ALL_THREADS(setregid, (gid_t real, gid_t effective), (real, effective))
IN_ALL_THREADS(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved))
IN_ALL_THREADS(setgroups, (size_t count, const gid_t *groups), (count, groups))
IN_ALL_THREADS(initgroups, (const char *user, gid_t group), (user, group))

static bool before_raw_call(long number, uid_t first, uid_t second, uid_t third) {
    if (number == SYS_setuid)
        return session_pause_for_user(first, first, first);
    if (number == SYS_setreuid || number == SYS_setresuid)
        return session_pause_for_user(first, second, number == SYS_setreuid ? second : third);
    return false;
}

static bool changes_credentials(long number) {
    return number == SYS_capset || number == SYS_setuid || number == SYS_setreuid ||
           number == SYS_setresuid || number == SYS_setgid || number == SYS_setregid ||
           number == SYS_setresgid || number == SYS_setgroups;
}

static bool before_seccomp(bool strict, long program) {
    int saved_errno = errno;
    if (session_is_active()) {
        unsigned fatal =
            strict ? CALLS_ALL : filter_fatal_groups((const struct sock_fprog *)program);
        if (fatal & CALLS_NEEDED)
            session_end_for_sandbox();
        calls_note_filter(fatal);
    }
    errno = saved_errno;
    bool paused = session_pause_for_sandbox();
    session_note_unlike_host();
    return paused;
}

HOOK int prctl(int option, ...) {
    long a[PRCTL_ARGUMENTS];
    TAKE_ARGUMENTS(a, option);
    if (option == PR_SET_KEEPCAPS || option == PR_SET_SECUREBITS)
        session_note_unlike_host();
    if (option != PR_SET_SECCOMP)
        return next()->prctl(option, a[0], a[1], a[2], a[3]);
    return AROUND(before_seccomp(a[0] == SECCOMP_MODE_STRICT, a[1]),
                  next()->prctl(option, a[0], a[1], a[2], a[3]));
}

static inline long pass_on(long number, const long a[SYSCALL_ARGUMENTS]) {
    return next()->syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* libseccomp, libcap and others reach all of the above this way. */
HOOK long syscall(long number, ...) {
    long a[SYSCALL_ARGUMENTS];
    TAKE_ARGUMENTS(a, number);
    /* libseccomp learns whether the call exists by asking for strict mode with invalid flags. */
    if (number == SYS_seccomp && ((int)a[0] == SECCOMP_SET_MODE_FILTER ||
                                  ((int)a[0] == SECCOMP_SET_MODE_STRICT && !(int)a[1])))
        return AROUND(before_seccomp((int)a[0] == SECCOMP_SET_MODE_STRICT, a[2]),
                      pass_on(number, a));
    if (number == SYS_landlock_restrict_self)
        return AROUND(session_pause_for_sandbox(), pass_on(number, a));
    if (number == SYS_unshare || number == SYS_setns)
        return AROUND(session_pause(), pass_on(number, a));
    if (number == SYS_prctl)
        return prctl((int)a[0], a[1], a[2], a[3], a[4]);
    if (number == SYS_sched_yield)
        session_note_yield();
    if (number == SYS_sched_setaffinity)
        host_sets_affinity = true;
    if (number == SYS_exit)
        session_leave_thread();
    if (changes_credentials(number))
        return AROUND(before_raw_call(number, (uid_t)a[0], (uid_t)a[1], (uid_t)a[2]),
                      IN_OWN_THREAD(pass_on(number, a)));
    return pass_on(number, a);
}
