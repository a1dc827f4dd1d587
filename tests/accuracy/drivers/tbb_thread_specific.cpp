// Sixteen workers count the bases of a genome, each into its own totals.
// flags: -ltbb
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <random>
#include <vector>

constexpr int WORKERS = 16;
constexpr size_t BASES = 1 << 20;
constexpr long PASSES = 2000;

enum Base : char { A, C, G, T, KINDS };
using Genome = std::vector<Base>;

struct Totals {
    unsigned of_base[KINDS] = {};
};

static void count(const Genome &genome, tbb::blocked_range<size_t> part, Totals &totals) {
    for (size_t at = part.begin(); at != part.end(); at++)
        totals.of_base[genome[at]]++;
}

int main() {
    Genome genome(BASES);
    std::minstd_rand chance;
    for (Base &base : genome)
        base = Base(chance() % KINDS);

    // Without this, TBB starts no more workers than there are CPUs.
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, WORKERS);
    tbb::task_arena arena(WORKERS);
    tbb::enumerable_thread_specific<Totals> totals;
    arena.execute([&] {
        tbb::parallel_for(0L, PASSES, [&](long) {
            tbb::parallel_for(tbb::blocked_range<size_t>(0, BASES, 1 << 16),
                              [&](const auto &part) { count(genome, part, totals.local()); });
        });
    });

    size_t counted = 0;
    for (const Totals &own : totals)
        for (unsigned total : own.of_base)
            counted += total;
    return counted != PASSES * BASES;
}
