// A handler on a small alternate stack may allocate, fork and leave by _exit.
// flags: -Wl,-z,now
#include "host.h"

enum { ROOM = 4096 }; /* beyond the kernel's signal frame */

static void handle(int sig) {
    churn(100);
    if (sig == SIGUSR2)
        _exit(9);
    pid_t child = fork();
    if (child == 0)
        _exit(3);
    CHECK(reap(child) == 3);
}

static void *signal_self(void *arg) {
    size_t size = (sysconf(_SC_MINSIGSTKSZ) + ROOM + PAGE - 1) / PAGE * PAGE;
    CHECK(sigaltstack(&(stack_t){.ss_sp = map_guarded(size), .ss_size = size}, NULL) == 0);
    for (int i = 0; i < 10; i++) {
        burn_ms(BURN_MS / 10);
        raise(SIGUSR1);
    }
    return arg;
}

int main(void) {
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK};
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR2, &action, NULL) == 0);
    run_pair(signal_self);
    dprintf(STDOUT_FILENO, "handled\n");
    raise(SIGUSR2);
    return 1;
}
