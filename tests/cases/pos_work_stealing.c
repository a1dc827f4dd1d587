// expect: false-sharing queues lock
// Each thread has its own lock and queue, and takes the other's once in a thousand rounds.
#include "case.h"

static alignas(64) struct queue {
    OWN_LINE pthread_spinlock_t lock;
    long taken;
} queues[2];

static void *take_work(void *id) {
    for (long i = 1; i <= 30000000; i++) {
        struct queue *queue = &queues[(long)id ^ (i % 1000 == 0)];
        pthread_spin_lock(&queue->lock);
        queue->taken++;
        pthread_spin_unlock(&queue->lock);
    }
    return NULL;
}

int main(void) {
    return pthread_spin_init(&queues[0].lock, 0) || pthread_spin_init(&queues[1].lock, 0) ||
           run_two(take_work, take_work);
}
