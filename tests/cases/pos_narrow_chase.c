// expect: false-sharing next_index visit_count
// A 4-byte load overwrites its own index register, and the other half of its word is written.
#include "case.h"

static struct {
    alignas(64) volatile uint32_t next_index;
    OWN_LINE atomic_uint visit_count;
} hops[4] = {{1, 0}, {2, 0}, {3, 0}, {0, 0}};
static struct { alignas(64) atomic_int raised; } stop;

static void *follow(void *unused) {
    uintptr_t at = 0;
    for (long i = 0; i < 120000000; i++)
        at = hops[at].next_index;
    stop.raised = 1;
    return unused;
}

static void *visit(void *unused) {
    while (!stop.raised)
        hops[1].visit_count++;
    return unused;
}

int main(void) {
    return run_two(follow, visit);
}
