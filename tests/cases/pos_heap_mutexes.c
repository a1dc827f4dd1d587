// expect: false-sharing pool shards lock
// Per-thread mutexes in a flexible array at the end of a heap block. All the accesses are in libc.
#include "case.h"

struct shard {
    OWN_LINE pthread_mutex_t lock;
};
struct pool {
    long count;
    struct shard shards[];
};
static struct pool *pool;

static void *lock_own(void *id) {
    for (long i = 0; i < 20000000; i++) {
        pthread_mutex_lock(&pool->shards[(long)id].lock);
        pthread_mutex_unlock(&pool->shards[(long)id].lock);
    }
    return NULL;
}

int main(void) {
    pool = aligned_alloc(64, 256);
    memset(pool, 0, 256);
    return run_two(lock_own, lock_own);
}
