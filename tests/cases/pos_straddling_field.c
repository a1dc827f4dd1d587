// expect: false-sharing sequence acknowledged
// An unaligned field lies across two lines, and the second of them holds another thread's counter.
#include "case.h"

static struct {
    alignas(64) char header[60];
    volatile uint64_t sequence __attribute__((packed));
    OWN_LINE atomic_long acknowledged;
} link_state;
static struct { alignas(64) atomic_int raised; } stop;

static void *advance(void *unused) {
    for (long i = 0; i < 400000000; i++)
        link_state.sequence++;
    stop.raised = 1;
    return unused;
}

static void *acknowledge(void *unused) {
    while (!stop.raised)
        link_state.acknowledged++;
    return unused;
}

int main(void) {
    return run_two(advance, acknowledge);
}
