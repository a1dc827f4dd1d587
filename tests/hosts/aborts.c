// Death by a signal must stay death by that signal: SIGTERM and SIGSEGV in children, then abort().
#include "host.h"
#include <sys/resource.h>

static int child_killed_by(int sig) {
    pid_t child = fork();
    if (child == 0) {
        burn_ms(10);
        if (sig == SIGSEGV)
            *(volatile char *)map_pages(PAGE, PROT_NONE) = 1;
        kill(getpid(), sig);
        _exit(0);
    }
    return reap(child);
}

static void *give_up(void *arg) {
    (void)arg;
    burn_ms(BURN_MS);
    abort();
}

int main(void) {
    struct rlimit no_core = {0, 0};
    CHECK(setrlimit(RLIMIT_CORE, &no_core) == 0);
    printf("SIGTERM child %d\n", child_killed_by(SIGTERM));
    printf("SIGSEGV child %d\n", child_killed_by(SIGSEGV));
    fflush(stdout);
    start(give_up, NULL);
    for (;;)
        burn_ms(1);
}
