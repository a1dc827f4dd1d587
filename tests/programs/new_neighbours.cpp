// Two small objects from C++ new, from different functions, land on one line with any allocator.
#include "../cases/case.h"

#include <atomic>

using Meter = std::atomic<long>;
static Meter *meters[2];

__attribute__((noinline)) static Meter *new_upload_meter() {
    return new Meter(1);
}

__attribute__((noinline)) static Meter *new_retry_meter() {
    return new Meter[1]{{2}};
}

static void *advance(void *id) {
    Meter *meter = meters[(long)id];
    for (long i = 0; i < 40000000; i++)
        ++*meter;
    return nullptr;
}

int main() {
    for (int tries = 0; tries < 1000; tries++) {
        meters[0] = new_upload_meter();
        meters[1] = new_retry_meter();
        if ((uintptr_t)meters[0] / 64 == (uintptr_t)meters[1] / 64)
            return run_two(advance, advance);
        meters[0] = new Meter(0); // moves the next pair along
    }
    return 2;
}
