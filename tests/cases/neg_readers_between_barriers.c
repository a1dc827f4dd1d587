// expect: none
// In short phases, both threads read one word together, and then one alone writes the word beside
// it.
#include "case.h"

static struct {
    alignas(64) volatile long setting;
    atomic_long total;
} state = {.setting = 3};
static struct { alignas(64) atomic_long count; } arrivals;

static void await_both(long *passed) {
    arrivals.count++;
    for (*passed += 2; arrivals.count < *passed;)
        continue;
}

static void *work(void *id) {
    long passed = 0;
    for (int step = 0; step < 20000; step++) {
        for (int i = 0; i < 20000; i++)
            (void)state.setting;
        await_both(&passed);
        for (int i = 0; id && i < 4000; i++)
            state.total++;
        await_both(&passed);
    }
    return NULL;
}

int main(void) {
    return run_two(work, work);
}
