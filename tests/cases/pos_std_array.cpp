// expect: false-sharing stats per_core misses
// A std::array of structs inside a global in a namespace.
#include "case.h"

#include <array>
#include <atomic>

namespace cache {
struct Core {
    OWN_LINE std::atomic<unsigned> hits;
    std::atomic<unsigned> misses;
};
struct Stats {
    alignas(64) std::array<Core, 4> per_core;
} stats;
} // namespace cache

static void *miss(void *id) {
    for (long i = 0; i < 45000000; i++)
        cache::stats.per_core[1 + (long)id].misses++;
    return nullptr;
}

int main() {
    return run_two(miss, miss);
}
