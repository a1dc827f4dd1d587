// expect: false-sharing packet bytes_seen hops
// The member that must move is a bit-field, which alignas does not accept.
#include "case.h"

#ifdef FIXED
#define OWN_BITS __attribute__((aligned(64)))
#else
#define OWN_BITS
#endif

static struct {
    alignas(64) atomic_long bytes_seen;
    OWN_BITS volatile unsigned hops : 7;
} packet;
static struct { alignas(64) atomic_int raised; } stop;

static void *forward(void *unused) {
    for (long i = 0; i < 60000000; i++)
        packet.hops++;
    stop.raised = 1;
    return unused;
}

static void *count(void *unused) {
    while (!stop.raised)
        packet.bytes_seen += 64;
    return unused;
}

int main(void) {
    return run_two(forward, count);
}
