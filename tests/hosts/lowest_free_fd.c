// open() must return the lowest free number, and stay usable with select(), with 300 threads alive.
#include "host.h"
#include <sys/select.h>

enum { THREADS = 300 };
static pthread_barrier_t gate;

static void *idle(void *busy) {
    pthread_barrier_wait(&gate);
    if (busy)
        spin_ms(BURN_MS);
    pthread_barrier_wait(&gate);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    int first = open("/dev/null", O_RDONLY), surprises = 0, ends[2];
    printf("first fd %d\n", first);
    close(first);
    pthread_barrier_init(&gate, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start(idle, i == 0 ? &gate : NULL);
    pthread_barrier_wait(&gate);
    close(STDIN_FILENO);
    for (int i = 0; i < BURN_MS; i++) {
        burn_ms(1);
        int in = open("/dev/null", O_RDONLY), next = open("/dev/null", O_RDONLY);
        surprises += in != STDIN_FILENO || next != first;
        close(in);
        close(next);
    }
    CHECK(open("/dev/null", O_RDONLY) >= 0 && pipe(ends) == 0 && ends[1] < FD_SETSIZE);
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(ends[0], &readable);
    CHECK(write(ends[1], "x", 1) == 1 && select(ends[0] + 1, &readable, NULL, NULL, NULL) == 1);
    printf("surprises %d, pipe %d %d\n", surprises, ends[0], ends[1]);
    pthread_barrier_wait(&gate);
    for (int i = 0; i < THREADS; i++)
        join(threads[i]);
    return 0;
}
