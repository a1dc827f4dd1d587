// 1,000 live threads under the usual 1,024-fd limit must all start, and the host must still open
// files.
#include "host.h"
#include <sys/resource.h>

enum { THREADS = 1000 };
static pthread_barrier_t gate;

static void *hold_a_block(void *arg) {
    long *block = keep(malloc(sizeof *block));
    *block = (long)arg;
    pthread_barrier_wait(&gate);
    if (*block >= THREADS - 2)
        burn_ms(BURN_MS);
    pthread_barrier_wait(&gate);
    return block;
}

int main(void) {
    static pthread_t threads[THREADS];
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    if (limit.rlim_cur > 1024)
        limit.rlim_cur = 1024;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    pthread_attr_t attr;
    pthread_attr_init(&attr);
    pthread_attr_setstacksize(&attr, 128 * 1024);
    pthread_barrier_init(&gate, NULL, THREADS + 1);
    for (long i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], &attr, hold_a_block, (void *)i) == 0);
    pthread_barrier_wait(&gate);
    int opened = 0;
    while (opened < 100 && open("/dev/null", O_RDONLY) >= 0)
        opened++;
    pthread_barrier_wait(&gate);
    long sum = 0;
    for (int i = 0; i < THREADS; i++) {
        long *block = join(threads[i]);
        sum += *block;
        free(block);
    }
    printf("sum %ld, files opened %d\n", sum, opened);
    return 0;
}
