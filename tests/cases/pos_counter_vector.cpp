// expect: false-sharing jobs_finished
// Per-thread counter array: one std::atomic per worker, packed in a std::vector.
#include <atomic>
#include <cstdio>
#include <thread>
#include <vector>

#define ROUNDS 45000000L
#ifdef FIXED
#define OWN_LINE alignas(64)
#else
#define OWN_LINE
#endif

struct WorkerStats {
    OWN_LINE std::atomic<long> jobs_finished{0};
};

static void run_jobs(WorkerStats *mine) {
    for (long i = 0; i < ROUNDS; i++)
        mine->jobs_finished.fetch_add(1, std::memory_order_relaxed);
}

int main() {
    // Two 8-byte elements in a 16-byte-aligned block cannot span two lines.
    std::vector<WorkerStats> stats(2);
    std::vector<std::thread> pool;
    for (auto &s : stats)
        pool.emplace_back(run_jobs, &s);
    for (auto &t : pool)
        t.join();
    std::printf("jobs %ld %ld\n", stats[0].jobs_finished.load(), stats[1].jobs_finished.load());
    return 0;
}
