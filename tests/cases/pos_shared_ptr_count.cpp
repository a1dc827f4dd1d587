// expect: false-sharing reference count threshold
// make_shared puts the reference count beside the object, which another thread only reads.
#include "case.h"

#include <atomic>
#include <memory>
#include <thread>

struct Rules {
    OWN_LINE volatile uint64_t threshold = 700;
};

alignas(64) static std::atomic<bool> stop;

__attribute__((noinline)) static void borrow(const std::shared_ptr<Rules> &rules) {
    while (!stop) {
        std::shared_ptr<Rules> copy = rules;
        __asm__ volatile("" : : "r"(copy.get()));
    }
}

__attribute__((noinline)) static long apply(const Rules *rules) {
    long accepted = 0;
    for (uint64_t i = 0, x = 1; i < 300000000; i++, x = x * 6364136223846793005UL + 1)
        accepted += (x >> 54) < rules->threshold;
    return accepted;
}

int main() {
    alignas(64) std::shared_ptr<Rules> kept[4];
    for (auto &rules : kept)
        rules = std::make_shared<Rules>();
    // One of two neighbours has its count and its object on one line.
    auto &rules = kept[(uintptr_t)kept[0].get() % 64 == 0];
    std::thread borrower(borrow, std::cref(rules));
    long accepted = apply(rules.get());
    stop = true;
    borrower.join();
    return accepted == 0;
}
