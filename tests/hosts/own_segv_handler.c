// A page-protection write barrier must see exactly the faults that the host itself causes.
#include "host.h"

static __thread char *page;
static __thread volatile int faults;

static void unprotect(int sig, siginfo_t *info, void *context) {
    (void)sig, (void)context;
    if ((char *)info->si_addr != page)
        _exit(98);
    faults++;
    mprotect(page, PAGE, PROT_READ | PROT_WRITE);
}

static void *mutate(void *arg) {
    page = map_pages(PAGE, PROT_NONE);
    for (int round = 0; round < BURN_MS / 2; round++) {
        for (int i = 0; i < 400000; i++)
            ++*(volatile char *)page;
        CHECK(mprotect(page, PAGE, PROT_NONE) == 0);
        burn_ms(2);
    }
    printf("faults %d\n", faults);
    return arg;
}

int main(void) {
    struct sigaction mine = {.sa_sigaction = unprotect, .sa_flags = SA_SIGINFO}, old;
    CHECK(sigaction(SIGSEGV, &mine, &old) == 0);
    printf("SIGSEGV was at its default: %d\n", old.sa_handler == SIG_DFL);
    run_pair(mutate);
    return 0;
}
