/* Calls that change what the process may do, and that the collector must not get in the way of. */
#include "agent/hooks/next.h"
#include "agent/maps/host_threads.h"
#include "agent/session/sandbox.h"
#include "agent/session/session.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/syscall.h>

#define AROUND(pause, call)                                                                        \
    __extension__({                                                                                \
        bool paused = (pause);                                                                     \
        __typeof__(call) result = (call);                                                          \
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

/* Capabilities belong to a thread, so a new collector has to inherit them. Otherwise it would keep
 * what the host gave up, and glibc aborts when setgid() succeeds in only some threads. */
HOOK int capset(void *header, const void *data) {
    return AROUND(session_pause(), next()->capset(header, data));
}

HOOK int setuid(uid_t user) {
    return AROUND(session_pause_for_user(user, user, user), next()->setuid(user));
}

HOOK int setreuid(uid_t real, uid_t effective) {
    return AROUND(session_pause_for_user(real, effective, effective),
                  next()->setreuid(real, effective));
}

HOOK int setresuid(uid_t real, uid_t effective, uid_t saved) {
    return AROUND(session_pause_for_user(real, effective, saved),
                  next()->setresuid(real, effective, saved));
}

/* Made directly, these change the calling thread alone. */
static bool before_raw_call(long number, uid_t first, uid_t second, uid_t third) {
    bool paused = session_pause();
    if (number == SYS_setuid)
        second = third = first;
    if (number == SYS_setreuid)
        third = second;
    bool sets_user = number == SYS_setuid || number == SYS_setreuid || number == SYS_setresuid;
    return (sets_user && session_pause_for_user(first, second, third)) || paused;
}

static bool changes_privileges(long number) {
    return number == SYS_unshare || number == SYS_setns || number == SYS_capset ||
           number == SYS_setuid || number == SYS_setreuid || number == SYS_setresuid ||
           number == SYS_setgid || number == SYS_setregid || number == SYS_setresgid ||
           number == SYS_setgroups;
}

static void before_seccomp(bool strict, long program) {
    int saved_errno = errno;
    if (session_is_active() &&
        (strict || filter_may_kill_agent((const struct sock_fprog *)program)))
        session_end_for_sandbox();
    errno = saved_errno;
}

static bool before_prctl(long option, const long *arguments) {
    if (option == PR_SET_SECCOMP)
        before_seccomp(arguments[0] == SECCOMP_MODE_STRICT, arguments[1]);
    return (option == PR_SET_KEEPCAPS || option == PR_SET_SECUREBITS) && session_pause();
}

HOOK int prctl(int option, ...) {
    long a[4];
    va_list rest;
    va_start(rest, option);
    for (size_t i = 0; i < COUNT_OF(a); i++)
        a[i] = va_arg(rest, long);
    va_end(rest);
    return AROUND(before_prctl(option, a), next()->prctl(option, a[0], a[1], a[2], a[3]));
}

/* libseccomp, libcap and others reach all of the above this way. */
HOOK long syscall(long number, ...) {
    va_list rest;
    va_start(rest, number);
    long a = va_arg(rest, long), b = va_arg(rest, long), c = va_arg(rest, long);
    long d = va_arg(rest, long), e = va_arg(rest, long), f = va_arg(rest, long);
    va_end(rest);
    /* libseccomp learns whether the call exists by asking for strict mode with invalid flags. */
    if (number == SYS_seccomp &&
        ((int)a == SECCOMP_SET_MODE_FILTER || ((int)a == SECCOMP_SET_MODE_STRICT && !(int)b)))
        before_seccomp((int)a == SECCOMP_SET_MODE_STRICT, c);
    if (number == SYS_prctl)
        return prctl((int)a, b, c, d, e);
    if (number == SYS_sched_yield)
        session_note_yield();
    if (number == SYS_sched_setaffinity)
        host_sets_affinity = true;
    if (number == SYS_exit)
        session_leave_thread();
    if (changes_privileges(number))
        return AROUND(before_raw_call(number, (uid_t)a, (uid_t)b, (uid_t)c),
                      next()->syscall(number, a, b, c, d, e, f));
    return next()->syscall(number, a, b, c, d, e, f);
}
