// expect: false-sharing head tail
// Two producers share the tail and two consumers share the head. Each index is truly shared, but
// the two need not be on one line.
#include "case.h"

enum { ROUNDS = 50000000 };
static struct {
    alignas(64) atomic_long head;
    OWN_LINE atomic_long tail;
} queue;

static void *produce(void *unused) {
    for (long i = 0; i < ROUNDS; i++)
        queue.tail++;
    return unused;
}

static void *consume(void *unused) {
    for (long i = 0; i < ROUNDS; i++)
        queue.head++;
    return unused;
}

static void *play_part(void *id) {
    return (long)id % 2 ? consume(id) : produce(id);
}

int main(void) {
    return run_many(4, play_part);
}
