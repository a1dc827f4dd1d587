// A database with 60,000 mappings, two of them shared, that maps and unmaps a buffer for each
// request. The process's CPU time must stay close to that of its own thread.
#include "host.h"
static double secs(clockid_t c) {
    struct timespec t;
    clock_gettime(c, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}
static void *shared(void) {
    return mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}
int main(void) {
    shared();
    for (int i = 0; i < 60000; i++)
        map_pages(PAGE, i % 2 ? PROT_READ : PROT_READ | PROT_WRITE);
    long requests = 0;
    double worst = 0;
    double wall = secs(CLOCK_MONOTONIC), own = secs(CLOCK_THREAD_CPUTIME_ID),
           all = secs(CLOCK_PROCESS_CPUTIME_ID);
    for (double t; (t = secs(CLOCK_MONOTONIC)) < wall + 2; requests++) {
        char *p = shared();
        p[0] = 1;
        munmap(p, PAGE);
        if ((t = secs(CLOCK_MONOTONIC) - t) > worst)
            worst = t;
        spin_ms(1);
    }
    own = secs(CLOCK_THREAD_CPUTIME_ID) - own, all = secs(CLOCK_PROCESS_CPUTIME_ID) - all;
    fprintf(stderr, "%ld requests, slowest map+unmap %.0f us, own CPU %.2f s, others' %.2f s\n",
            requests, worst * 1e6, own, all - own);
    CHECK(all - own < own * 0.1);
    puts("ok");
}
