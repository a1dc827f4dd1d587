// expect: false-sharing retries as_count
// One thread updates a bit-field, and the other a member of a union.
#include "case.h"

static struct {
    alignas(64) unsigned char tag;
    volatile unsigned char retries : 5, mode : 3;
    OWN_LINE union {
        atomic_long as_count;
        float as_pair[2];
    } payload;
} message;
static struct { alignas(64) atomic_int raised; } stop;

static void *retry(void *unused) {
    for (long i = 0; i < 30000000; i++)
        message.retries++;
    stop.raised = 1;
    return unused;
}

static void *count(void *unused) {
    while (!stop.raised)
        message.payload.as_count++;
    return unused;
}

int main(void) {
    return run_two(retry, count);
}
