// expect: false-sharing done_count
// Each thread now and then reads the other's counter, which does not make the sharing true.
#include "case.h"

static alignas(64) struct { OWN_LINE atomic_long done_count; } workers[2];

static void *work(void *argument) {
    long id = (long)argument, lead = 0;
    for (long i = 0; i < 45000000; i++) {
        workers[id].done_count++;
        if (i % 256 == 0)
            lead += i > workers[!id].done_count;
    }
    return (void *)lead;
}

int main(void) {
    return run_two(work, work);
}
