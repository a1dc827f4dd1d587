// expect: false-sharing device reads read_retries writes write_retries
// One struct is contended on two of its lines.
#include "case.h"

struct device {
    alignas(64) atomic_long reads;
    OWN_LINE atomic_long read_retries;
    char label[112];
    OWN_LINE atomic_long writes;
    OWN_LINE atomic_long write_retries;
};
static struct device device;

static void *transfer(void *unused) {
    for (long i = 0; i < 20000000; i++) {
        device.reads++;
        device.writes++;
    }
    return unused;
}

static void *retry(void *unused) {
    for (long i = 0; i < 20000000; i++) {
        device.read_retries++;
        device.write_retries++;
    }
    return unused;
}

int main(void) {
    return run_two(transfer, retry);
}
