// A failed exec must be harmless, and a real one must pass on no variables, fds, timers or signals.
#include "host.h"
#include <sys/time.h>

static int report_inheritance(void) {
    int variables = 0, fds = 0, blocked = 0, ignored = 0;
    while (environ[variables])
        variables++;
    for (int fd = 3; fd < 4096; fd++)
        fds += fcntl(fd, F_GETFD) >= 0;
    sigset_t mask;
    sigprocmask(SIG_SETMASK, NULL, &mask);
    for (int sig = 1; sig <= SIGRTMAX; sig++) {
        struct sigaction action;
        blocked += sigismember(&mask, sig) == 1;
        ignored += sigaction(sig, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
    }
    struct itimerval timer;
    getitimer(ITIMER_PROF, &timer);
    burn_ms(30);
    printf("variables %d, extra fds %d, blocked %d, ignored %d, timer %ld\n", variables, fds,
           blocked, ignored, (long)timer.it_interval.tv_usec);
    return 6;
}

static void *replace_image(void *arg) {
    char *args[] = {"host", "second", NULL}, *no_env[] = {NULL};
    CHECK(execve("/no/such/program", args, no_env) == -1 && errno == ENOENT);
    burn_ms(BURN_MS);
    execve("/proc/self/exe", args, no_env);
    CHECK(!"exec returned");
    return arg;
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1)
        return report_inheritance();
    start(replace_image, NULL);
    for (;;)
        burn_ms(1);
}
