// expect: none
// verdict: cannot-tell never-concurrent
// Neighbouring per-thread counters, but both threads are pinned to one CPU, so the line never
// moves.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>

#define ROUNDS 64000000L

static struct { alignas(64) atomic_long word[2]; } tallies;

static void *count_up(void *arg) {
    atomic_long *mine = arg;
    for (long i = 0; i < ROUNDS; i++)
        atomic_fetch_add(mine, 1);
    return NULL;
}

int main(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (sched_setaffinity(0, sizeof one, &one) != 0)
        return 2; // the threads inherit this
    pthread_t a, b;
    pthread_create(&a, NULL, count_up, &tallies.word[0]);
    pthread_create(&b, NULL, count_up, &tallies.word[1]);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    printf("tallies %ld %ld\n", tallies.word[0], tallies.word[1]);
    return 0;
}
