// expect: false-sharing lookups
// A line holds a lock that both threads take now and then, and counters that they bump outside it.
#include "case.h"

static struct {
    alignas(64) pthread_spinlock_t lock;
    long entries;
    struct {
        OWN_LINE atomic_long lookups;
    } by_thread[2];
} cache;

static void *serve(void *id) {
    for (long i = 0; i < 40000000; i++) {
        cache.by_thread[(long)id].lookups++;
        if (i % 64 == 0) {
            pthread_spin_lock(&cache.lock);
            cache.entries++;
            pthread_spin_unlock(&cache.lock);
        }
    }
    return NULL;
}

int main(void) {
    return pthread_spin_init(&cache.lock, 0) || run_two(serve, serve);
}
