// With all signals blocked, no helper thread may take a process-directed one, nor add any to the
// queue.
#include "host.h"
#include <sys/signalfd.h>

static int pending_count(void) {
    sigset_t pending;
    int total = 0;
    sigpending(&pending);
    for (int sig = 1; sig <= SIGRTMAX; sig++)
        total += sigismember(&pending, sig) == 1;
    return total;
}

int main(void) {
    const int sent[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGALRM, SIGPROF, SIGTRAP, SIGRTMIN + 2};
    sigset_t all;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
    run_pair(burner);
    printf("pending before any was sent: %d\n", pending_count());
    int fd = signalfd(-1, &all, SFD_NONBLOCK);
    for (int i = 0; i < COUNT(sent); i++) {
        struct signalfd_siginfo record;
        struct timespec no_wait = {0, 0};
        kill(getpid(), sent[i]);
        burn_ms(2); /* time for a thief to act */
        int waited = sigtimedwait(&all, NULL, &no_wait);
        kill(getpid(), sent[i]);
        burn_ms(2);
        CHECK(read(fd, &record, sizeof record) == sizeof record);
        printf("sent %d, sigtimedwait %d, signalfd %u\n", sent[i], waited, record.ssi_signo);
    }
    int last = 0;
    kill(getpid(), SIGTERM);
    CHECK(sigwait(&all, &last) == 0);
    printf("sigwait %d, pending %d\n", last, pending_count());
    return 0;
}
