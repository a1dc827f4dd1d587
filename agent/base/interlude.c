#include "agent/base/interlude.h"

#include "linesman/basics.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KERNEL_MASK_SIZE (NSIG / 8)

void interlude_begin(struct interlude *interlude) {
    interlude->saved_errno = errno;
    sigset_t all;
    sigfillset(&all);
    /* A blocked SIGSYS would turn a seccomp trap, which the host may handle, into death. */
    sigdelset(&all, SIGSYS);
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &interlude->mask, KERNEL_MASK_SIZE);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &interlude->cancel_state);
    interlude->writes = false;
}

void interlude_begin_writing(struct interlude *interlude) {
    interlude_begin(interlude);
    interlude->writes = true;
    sigemptyset(&interlude->pending);
    syscall(SYS_rt_sigpending, &interlude->pending, KERNEL_MASK_SIZE);
}

/* The kernel raises both in the name of the process itself, whereas a signal that arrived from
 * outside during the interlude has to be put back. */
static void discard_if_provoked(int signal) {
    sigset_t only;
    siginfo_t information;
    struct timespec no_wait = {0, 0};
    sigemptyset(&only);
    sigaddset(&only, signal);
    if (syscall(SYS_rt_sigtimedwait, &only, &information, &no_wait, KERNEL_MASK_SIZE) == signal &&
        information.si_pid != getpid())
        kill(getpid(), signal);
}

void interlude_end(const struct interlude *interlude) {
    static const int provoked[] = {SIGPIPE, SIGXFSZ};
    for (size_t i = 0; interlude->writes && i < COUNT_OF(provoked); i++) {
        if (!sigismember(&interlude->pending, provoked[i]))
            discard_if_provoked(provoked[i]);
    }
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &interlude->mask, NULL, KERNEL_MASK_SIZE);
    pthread_setcancelstate(interlude->cancel_state, NULL);
    errno = interlude->saved_errno;
}
