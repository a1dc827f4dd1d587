// Threads that bypass an interposed pthread_create (C11, SIGEV_THREAD, aio) must work and allocate.
#include "host.h"
#include <aio.h>
#include <semaphore.h>
#include <threads.h>

static sem_t done;

static int c11_body(void *arg) {
    burn_ms(BURN_MS);
    if (arg)
        thrd_exit(-7);
    return 7;
}

static void notify(union sigval value) {
    burn_ms(20);
    puts(value.sival_ptr);
    sem_post(&done);
}

static struct sigevent on_new_thread(char *text) {
    return (struct sigevent){.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = notify,
                             .sigev_value.sival_ptr = text};
}

int main(void) {
    thrd_t a, b;
    int returned, exited;
    CHECK(thrd_create(&a, c11_body, NULL) == thrd_success);
    CHECK(thrd_create(&b, c11_body, &a) == thrd_success);
    CHECK(thrd_join(a, &returned) == thrd_success && thrd_join(b, &exited) == thrd_success);
    printf("C11 results %d %d\n", returned, exited);

    sem_init(&done, 0, 0);
    timer_t timer;
    struct sigevent event = on_new_thread("timer callback ran");
    struct itimerspec soon = {.it_value = {0, 1000000}};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &soon, NULL) == 0);
    while (sem_wait(&done) != 0)
        continue;

    struct aiocb request = {.aio_fildes = scratch_file(),
                            .aio_buf = "data",
                            .aio_nbytes = 4,
                            .aio_sigevent = on_new_thread("aio callback ran")};
    CHECK(aio_write(&request) == 0);
    while (sem_wait(&done) != 0)
        continue;
    printf("aio wrote %zd\n", aio_return(&request));
    return 0;
}
