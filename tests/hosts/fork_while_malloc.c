// A child forked while other threads allocate must be able to allocate, start threads and exit.
#include "host.h"

static int stop;

static void *allocate_until_stopped(void *arg) {
    long end = cpu_us() + BURN_MS * 1000;
    while (!__atomic_load_n(&stop, __ATOMIC_RELAXED) || cpu_us() < end)
        churn(200);
    return arg;
}

static void *brief_work(void *arg) {
    burn_ms(1);
    return arg;
}

int main(void) {
    pthread_t a = start(allocate_until_stopped, NULL), b = start(allocate_until_stopped, NULL);
    int correct = 0;
    for (int i = 0; i < 24; i++) {
        pid_t child = fork();
        if (child == 0) {
            churn(500);
            if (i % 4 == 0)
                join(start(brief_work, NULL));
            if (i % 2)
                _exit(i);
            exit(i);
        }
        correct += reap(child) == i;
    }
    __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
    join(a);
    join(b);
    printf("children with the right status: %d\n", correct);
    return 0;
}
