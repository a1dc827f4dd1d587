// expect: false-sharing limit published
// timed: no
// Eleven threads read a setting. A twelfth stores beside it, amid enough work that the store is
// seldom sampled.
#include "case.h"

#include <unistd.h>

enum { READERS = 11 };
static struct {
    alignas(64) volatile long limit;
    OWN_LINE volatile uint64_t published;
} table = {.limit = 7};
static struct { alignas(64) atomic_int raised; } stop;

static void *read_limit(void *unused) {
    unsigned long x = 1;
    while (!stop.raised)
        for (int i = 0; i < 1000; i++)
            x = x * 3 + (&table.limit)[x == 0]; // each load waits for the last
    return x ? unused : &table;
}

static void *publish(void *unused) {
    for (uint64_t x = 1; !stop.raised;)
        for (int i = 0; i < 1000; i++) {
            for (int round = 0; round < 8; round++)
                x = scramble(x);
            table.published = x;
        }
    return unused;
}

static void *stop_later(void *unused) {
    sleep(2);
    stop.raised = 1;
    return unused;
}

static void *play_part(void *id) {
    return (long)id < READERS ? read_limit(id) : (long)id == READERS ? publish(id) : stop_later(id);
}

int main(void) {
    return run_many(READERS + 2, play_part);
}
