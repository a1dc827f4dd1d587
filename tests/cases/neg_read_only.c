// expect: none
// Two threads read different halves of one line that main wrote once before they started.
#include <pthread.h>
#include <stdalign.h>
#include <stdio.h>

#define ROUNDS 380000000L

static alignas(64) volatile unsigned long weights[8];
static struct { alignas(64) unsigned long digest; } results[2];

static void *score(void *arg) {
    long id = (long)arg;
    unsigned long x = 0, sum = 0;
    for (long i = 0; i < ROUNDS; i++) {
        x = weights[id * 4 + (x & 3)];
        sum += x;
    }
    results[id].digest = sum;
    return NULL;
}

int main(void) {
    for (int i = 0; i < 8; i++)
        weights[i] = 5 * i + 1;
    pthread_t a, b;
    pthread_create(&a, NULL, score, (void *)0);
    pthread_create(&b, NULL, score, (void *)1);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    printf("scores %lu %lu\n", results[0].digest, results[1].digest);
    return 0;
}
