// expect: false-sharing queues put taken
// Both threads go through every element of an array, each at its own member.
#include "case.h"

struct queue {
    atomic_long put;
    OWN_LINE atomic_long taken;
};
static alignas(64) struct queue queues[4];

static void *produce(void *unused) {
    for (long i = 0; i < 40000000; i++)
        queues[i % 4].put++;
    return unused;
}

static void *consume(void *unused) {
    for (long i = 0; i < 40000000; i++)
        queues[i % 4].taken++;
    return unused;
}

int main(void) {
    return run_two(produce, consume);
}
