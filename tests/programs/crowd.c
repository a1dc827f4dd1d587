// crowd [IDLE]: after that many idle threads, main and a thread that glibc starts falsely share a
// line.
#include "../hosts/host.h"

#include <semaphore.h>
#include <stdalign.h>

static alignas(64) long latecomers[2];
static sem_t done;

static void *idle(void *arg) {
    pause();
    return arg;
}

static void *count(void *id) {
    for (long end = cpu_us() + 700000; cpu_us() < end;)
        for (int i = 0; i < 20000; i++)
            __atomic_fetch_add(&latecomers[(long)id], 1, __ATOMIC_RELAXED);
    return NULL;
}

static void count_in_timer(union sigval id) {
    count(id.sival_ptr);
    sem_post(&done);
}

int main(int argc, char **argv) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = count_in_timer};
    for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--)
        start(idle, NULL);
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000}}, NULL) == 0);
    count((void *)1);
    while (sem_wait(&done) != 0)
        continue;
    return 0;
}
