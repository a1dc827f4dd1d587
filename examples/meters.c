/* Each worker counts into a heap block of its own, but blocks this small lie side by side.
 * `linesman try` measures what separating them gains. -DFIXED does so in the source. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 15000000L
#define METERS 3

struct meter {
    atomic_long count;
};

static struct meter *meters[METERS];

static struct meter *meter_new(void) {
#ifdef FIXED
    struct meter *meter = aligned_alloc(64, 64);
#else
    struct meter *meter = malloc(sizeof *meter);
#endif
    if (!meter)
        abort();
    meter->count = 0;
    return meter;
}

static void *count_middle(void *unused) {
    for (long i = 0; i < 2 * ROUNDS; i++)
        meters[1]->count++;
    return unused;
}

static void *count_outer(void *unused) {
    for (long i = 0; i < ROUNDS; i++) {
        meters[0]->count++;
        meters[2]->count++;
    }
    return unused;
}

int main(void) {
    pthread_t middle, outer;
    for (int i = 0; i < METERS; i++)
        meters[i] = meter_new();
    pthread_create(&middle, NULL, count_middle, NULL);
    pthread_create(&outer, NULL, count_outer, NULL);
    pthread_join(middle, NULL);
    pthread_join(outer, NULL);
    printf("%ld %ld %ld\n", meters[0]->count, meters[1]->count, meters[2]->count);
    return 0;
}
