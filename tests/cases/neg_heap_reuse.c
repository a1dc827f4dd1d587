// expect: none
// A heap block is freed by one thread, then the other gets the same address from malloc and uses
// another word of it.
#include <malloc.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 1200000L
#define TURNS 100

static struct {
    alignas(128) atomic_long idle_work;
    long total;
} own[2];
static struct {
    alignas(128) pthread_barrier_t barrier;
    uintptr_t last;
    int reused;
} gate;

static void spin_on(atomic_long *word) {
    for (long i = 0; i < ROUNDS; i++)
        atomic_fetch_add(word, 1);
}

static void *take_turns(void *arg) {
    long id = (long)arg;
    void *volatile warm = malloc(1); // set up this thread's allocator state first
    free(warm);
    pthread_barrier_wait(&gate.barrier);
    for (int turn = 0; turn < TURNS; turn++) {
        if (turn % 2 == id) {
            atomic_long *block = malloc(4096); // too big for the per-thread cache
            if (!block)
                abort();
            gate.reused += (uintptr_t)block == gate.last;
            gate.last = (uintptr_t)block;
            block[id] = 0;
            spin_on(&block[id]);
            own[id].total += block[id];
            free(block);
        } else {
            spin_on(&own[id].idle_work);
        }
        pthread_barrier_wait(&gate.barrier);
    }
    return NULL;
}

int main(void) {
    mallopt(M_ARENA_MAX, 1);
    pthread_barrier_init(&gate.barrier, NULL, 2);
    pthread_t a, b;
    pthread_create(&a, NULL, take_turns, (void *)0);
    pthread_create(&b, NULL, take_turns, (void *)1);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    if (gate.reused < TURNS / 2)
        return 2;
    printf("totals %ld %ld\n", own[0].total, own[1].total);
    return 0;
}
