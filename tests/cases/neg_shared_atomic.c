// expect: true-sharing total_events
// Both threads add to the same atomic, from different source lines; padding cannot help.
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>

#define ROUNDS 45000000L

static struct { alignas(64) atomic_long total_events; } metrics;

static void *report_reads(void *arg) {
    for (long i = 0; i < ROUNDS; i++)
        metrics.total_events += 1;
    return arg;
}

static void *report_writes(void *arg) {
    for (long i = 0; i < ROUNDS; i++)
        metrics.total_events += 2;
    return arg;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, report_reads, NULL);
    pthread_create(&b, NULL, report_writes, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    printf("events %ld\n", metrics.total_events);
    return 0;
}
