// expect: none
// Successive threads get the same stack, and each hammers another word of it, beside a busy thread.
#include "case.h"

static struct { alignas(64) atomic_int raised; } stop;

static void *hammer(void *number) {
    alignas(64) atomic_long words[8] = {0};
    for (long i = 0; i < 1500000; i++)
        words[(long)number % 8]++;
    return NULL;
}

static void *start_in_turn(void *unused) {
    for (long number = 0; number < 80; number++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, hammer, (void *)number) || pthread_join(thread, NULL))
            abort();
    }
    stop.raised = 1;
    return unused;
}

static void *keep_busy(void *unused) {
    for (uint64_t x = 1; !stop.raised;)
        x = scramble(x);
    return unused;
}

int main(void) {
    return run_two(start_in_turn, keep_busy);
}
