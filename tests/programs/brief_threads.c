// brief_threads COUNT: two threads at a time, each of which lasts long enough to be sampled.
#include "../hosts/host.h"

static void *work(void *arg) {
    clock_t end = clock() + CLOCKS_PER_SEC / 300;
    while (clock() < end)
        for (volatile int i = 0; i < 20000; i++)
            continue;
    return arg;
}

int main(int argc, char **argv) {
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left -= 2) {
        pthread_t threads[2];
        for (int i = 0; i < 2; i++)
            pthread_create(&threads[i], NULL, work, NULL);
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);
    }
    return 0;
}
