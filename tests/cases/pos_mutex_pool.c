// expect: false-sharing stripe_locks
// Array of mutexes, one per thread and never contended; every hot access is inside libc.
#include <pthread.h>
#include <stdalign.h>
#include <stdio.h>

#define ROUNDS 12000000L
#ifdef FIXED
#define OWN_LINE alignas(64)
#else
#define OWN_LINE
#endif

struct stripe {
    OWN_LINE pthread_mutex_t mutex;
};
static alignas(64) struct stripe stripe_locks[8];
static struct { alignas(64) long value; } buckets[8];

static void *insert_many(void *arg) {
    long id = (long)arg;
    for (long i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&stripe_locks[id].mutex);
        buckets[id].value += i & 3;
        pthread_mutex_unlock(&stripe_locks[id].mutex);
    }
    return NULL;
}

int main(void) {
    for (int i = 0; i < 8; i++)
        pthread_mutex_init(&stripe_locks[i].mutex, NULL);
    pthread_t a, b;
    pthread_create(&a, NULL, insert_many, (void *)0);
    pthread_create(&b, NULL, insert_many, (void *)1);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    printf("buckets %ld %ld\n", buckets[0].value, buckets[1].value);
    return 0;
}
