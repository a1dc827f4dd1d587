// expect: false-sharing bytes_in bytes_out
// One cause over 512 lines: each thread has its own field of every record, and picks records at
// random.
#include "case.h"

enum { FLOWS = 512 };
static struct {
    alignas(64) atomic_long bytes_in;
    OWN_LINE atomic_long bytes_out;
} flows[FLOWS];

static void *receive(void *unused) {
    for (uint64_t i = 0, x = 1; i < 40000000; i++, x = scramble(x))
        flows[x % FLOWS].bytes_in += 100;
    return unused;
}

static void *transmit(void *unused) {
    for (uint64_t i = 0, x = 2; i < 40000000; i++, x = scramble(x))
        flows[x % FLOWS].bytes_out += 100;
    return unused;
}

int main(void) {
    return run_two(receive, transmit);
}
