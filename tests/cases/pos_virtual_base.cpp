// expect: false-sharing own
// A virtual base is reached through an offset from the vtable, which must not pass for an index.
#include "case.h"

#include <atomic>

struct Counted {
    OWN_LINE std::atomic<long> uses{0};
};
struct alignas(64) Channel : virtual Counted {
    OWN_LINE std::atomic<long> own{0};
};
static Channel *volatile channel;

static void *use_base(void *unused) {
    for (long i = 0; i < 30000000; i++)
        channel->uses++;
    return unused;
}

static void *use_own(void *unused) {
    for (long i = 0; i < 30000000; i++)
        channel->own++;
    return unused;
}

int main() {
    channel = new Channel;
    return run_two(use_base, use_own);
}
