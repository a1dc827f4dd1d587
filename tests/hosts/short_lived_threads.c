// 5,000 short-lived threads must leave no fds or mappings behind, and must not take much longer.
#include "host.h"

enum { THREADS = 5000, BATCH = 4 };

static void *double_it(void *arg) {
    churn(4);
    if ((long)arg % 100 == 0)
        pthread_exit((void *)((long)arg * 2));
    return (void *)((long)arg * 2);
}

static int mapping_count(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    int lines = 0;
    CHECK(maps != NULL);
    for (int c; (c = getc(maps)) != EOF;)
        lines += c == '\n';
    fclose(maps);
    return lines;
}

int main(void) {
    run_pair(burner);
    int fd_before = dup(STDOUT_FILENO), maps_before = mapping_count();
    close(fd_before);
    long sum = 0;
    for (long first = 0; first < THREADS; first += BATCH) {
        pthread_t batch[BATCH];
        for (int i = 0; i < BATCH; i++)
            batch[i] = start(double_it, (void *)(first + i));
        for (int i = 0; i < BATCH; i++)
            sum += (long)join(batch[i]);
    }
    printf("sum %ld, mappings bounded %d\n", sum, mapping_count() - maps_before < 1000);
    printf("same free fd %d\n", dup(STDOUT_FILENO) == fd_before);
    return 0;
}
