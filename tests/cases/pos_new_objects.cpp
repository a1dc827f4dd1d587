// expect: false-sharing Upload chunks Retry attempts
// Two small objects of different classes, which new puts on one line.
#include "case.h"

#include <atomic>

struct Upload {
    OWN_LINE std::atomic<long> chunks{0};
};

struct Retry {
    OWN_LINE std::atomic<int> attempts{0};
};

static Upload *upload;
static Retry *retry;

static void *advance(void *id) {
    for (long i = 0; i < 40000000; i++)
        id ? upload->chunks++ : retry->attempts++;
    return nullptr;
}

int main() {
    for (int tries = 0; tries < 8; tries++) {
        upload = new Upload;
        retry = new Retry;
        if ((uintptr_t)upload / 64 == (uintptr_t)retry / 64)
            break;
        upload = new Upload; // moves the next pair along
        __asm__ volatile("" : : "r"(upload));
    }
    return run_two(advance, advance);
}
