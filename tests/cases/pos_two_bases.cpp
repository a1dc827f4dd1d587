// expect: false-sharing socket sent received
// Each of two base classes has one thread's counter.
#include "case.h"

#include <atomic>

struct Sender {
    std::atomic<long> sent{0};
};

struct Receiver {
    OWN_LINE std::atomic<long> received{0};
};

struct Socket : Sender, Receiver {};
alignas(64) static Socket socket;

static void *transfer(void *id) {
    for (long i = 0; i < 40000000; i++)
        id ? socket.sent++ : socket.received++;
    return nullptr;
}

int main() {
    return run_two(transfer, transfer);
}
