// Forks a few hundred brief children, and then two that falsely share memory.
#include "../hosts/host.h"

#include <sys/mman.h>
#include <sys/wait.h>

enum { BRIEF = 300, LASTING = 2 };

struct scores {
    long of_child[LASTING];
};

static void count(struct scores *scores, int child) {
    for (long end = cpu_us() + 700000; cpu_us() < end;)
        for (int i = 0; i < 20000; i++)
            __atomic_fetch_add(&scores->of_child[child], 1, __ATOMIC_RELAXED);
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
