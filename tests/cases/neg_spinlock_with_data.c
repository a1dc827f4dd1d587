// expect: true-sharing held
// A home-made spinlock with a long critical section on fields that only their own thread writes.
#include "case.h"

static struct {
    alignas(64) atomic_int held;
    volatile long totals[2];
} ledger;

static void *post(void *id) {
    for (long i = 0; i < 4000000; i++) {
        while (atomic_exchange(&ledger.held, 1))
            while (atomic_load_explicit(&ledger.held, memory_order_relaxed))
                continue;
        for (int k = 0; k < 40; k++)
            ledger.totals[(long)id] += k;
        atomic_store_explicit(&ledger.held, 0, memory_order_release);
    }
    return NULL;
}

int main(void) {
    return run_two(post, post);
}
