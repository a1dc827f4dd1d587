// expect: true-sharing serving
// A ticket lock, which takes no exchange instruction, beside the fields that it guards.
#include "case.h"

static struct {
    alignas(64) atomic_uint next, serving;
    volatile long totals[2];
} counter;

static void *queue_up(void *id) {
    for (long i = 0; i < 3000000; i++) {
        unsigned ticket = atomic_fetch_add(&counter.next, 1);
        while (atomic_load(&counter.serving) != ticket)
            continue;
        for (int k = 0; k < 40; k++)
            counter.totals[(long)id] += k;
        atomic_store_explicit(&counter.serving, ticket + 1, memory_order_release);
    }
    return NULL;
}

int main(void) {
    return run_two(queue_up, queue_up);
}
