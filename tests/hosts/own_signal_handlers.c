// The host's SIGPROF, SIGTRAP, SIGIO and realtime handlers must get its own signals and no others.
#include "host.h"
#include <sys/time.h>

static int hits[NSIG];

static void count(int sig) {
    __atomic_fetch_add(&hits[sig], 1, __ATOMIC_RELAXED);
}

int main(void) {
    int wanted[NSIG] = {SIGPROF, SIGTRAP, SIGIO, SIGURG, SIGUSR1, SIGUSR2, SIGVTALRM, SIGSTKFLT};
    int total = 8, preinstalled = 0, exactly_once = 0;
    for (int sig = SIGRTMIN; sig <= SIGRTMAX; sig++)
        wanted[total++] = sig;
    for (int i = 0; i < total; i++) {
        struct sigaction mine = {.sa_handler = count, .sa_flags = SA_RESTART}, old;
        CHECK(sigaction(wanted[i], &mine, &old) == 0);
        preinstalled += old.sa_handler != SIG_DFL && old.sa_handler != SIG_IGN;
    }
    run_pair(burner);
    for (int i = 0; i < total; i++) {
        raise(wanted[i]);
        exactly_once += hits[wanted[i]] == 1;
    }
    printf("signals %d, preinstalled %d, exactly once %d\n", total, preinstalled, exactly_once);

    struct itimerval one_shot = {.it_value = {0, 5000}};
    CHECK(setitimer(ITIMER_PROF, &one_shot, NULL) == 0);
    for (int i = 0; i < 500 && __atomic_load_n(&hits[SIGPROF], __ATOMIC_RELAXED) < 2; i++)
        spin_ms(1);
    printf("own profiling timer fired %d time\n", hits[SIGPROF] - 1);

    for (int i = 0; i < total; i++)
        signal(wanted[i], SIG_DFL); /* strays are fatal from here on */
    burn_ms(30);
    return 0;
}
