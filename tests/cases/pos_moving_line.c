// expect: false-sharing table
// timed: no
// Statistics in buckets of 100 microseconds. Both threads count into the current one, each in its
// own field.
#include "case.h"

enum { BUCKETS = 1 << 15, BUCKET_US = 100, RUN_US = 1500000 };
static struct bucket {
    alignas(64) atomic_long received;
    OWN_LINE atomic_long sent;
} table[BUCKETS];

static void *receiver(void *unused) {
    for (long now = now_us(), end = now + RUN_US; now < end; now = now_us())
        for (int i = 0; i < 200; i++)
            table[now / BUCKET_US % BUCKETS].received++;
    return unused;
}

static void *sender(void *unused) {
    for (long now = now_us(), end = now + RUN_US; now < end; now = now_us())
        for (int i = 0; i < 200; i++)
            table[now / BUCKET_US % BUCKETS].sent++;
    return unused;
}

int main(void) {
    return run_two(receiver, sender);
}
