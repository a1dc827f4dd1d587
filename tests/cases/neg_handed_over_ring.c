// expect: none
// A producer fills the slots of a small ring and a consumer empties them, a slot or two behind.
#include "case.h"

enum { SLOTS = 16, ITEMS = 50000000 };
static alignas(64) atomic_long slots[SLOTS];

static void *produce(void *unused) {
    for (long i = 0; i < ITEMS; i++) {
        while (atomic_load_explicit(&slots[i % SLOTS], memory_order_acquire))
            continue;
        atomic_store_explicit(&slots[i % SLOTS], i + 1, memory_order_release);
    }
    return unused;
}

static void *consume(void *unused) {
    for (long i = 0; i < ITEMS; i++) {
        while (!atomic_load_explicit(&slots[i % SLOTS], memory_order_acquire))
            continue;
        atomic_store_explicit(&slots[i % SLOTS], 0, memory_order_release);
    }
    return unused;
}

int main(void) {
    return run_two(produce, consume);
}
