// busy THREADS MILLISECONDS [in-turn]: each thread does private work for that much CPU time.
// With no threads, the main one does it.
#include "../hosts/host.h"

static long milliseconds;

static void *work(void *arg) {
    for (long end = cpu_us() + milliseconds * 1000; cpu_us() < end;)
        for (volatile int i = 0; i < 50000; i++)
            continue;
    return arg;
}

int main(int argc, char **argv) {
    pthread_t threads[64];
    CHECK(argc > 2);
    long count = strtol(argv[1], NULL, 10);
    milliseconds = strtol(argv[2], NULL, 10);
    if (count == 0)
        work(NULL);
    for (long i = 0; i < count; i++) {
        threads[i] = start(work, NULL);
        if (argc > 3)
            join(threads[i]);
    }
    for (long i = 0; i < count && argc == 3; i++)
        join(threads[i]);
    return 0;
}
