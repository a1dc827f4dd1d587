// Forks a few hundred brief children, and then two that falsely share memory.
#include "../hosts/host.h"

#include <sys/mman.h>
#include <sys/wait.h>

#ifndef BRIEF
#define BRIEF 300
#endif
#ifdef FIXED
#define STRIDE 8
#else
#define STRIDE 1
#endif

enum { LASTING = 2 };

struct scores {
    long of_child[LASTING * STRIDE];
};

static void count(struct scores *scores, int child) {
    for (long end = cpu_us() + 700000; cpu_us() < end;)
        for (int i = 0; i < 20000; i++)
            __atomic_fetch_add(&scores->of_child[(long)child * STRIDE], 1, __ATOMIC_RELAXED);
}

int main(void) {
    struct scores *scores =
        mmap(NULL, sizeof *scores, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int child = -BRIEF; child < LASTING; child++) {
        if (fork() == 0) {
            if (child >= 0)
                count(scores, child);
            exit(0);
        }
        if (child < 0)
            wait(NULL);
    }
    while (wait(NULL) > 0)
        continue;
    return 0;
}
