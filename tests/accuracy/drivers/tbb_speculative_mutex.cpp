// Two tellers pay into accounts under a lock for each branch, and mostly serve their own branches.
// Without -mrtm, which is for x86 only, this mutex is a plain one and has no padding.
// flags: -mrtm -ltbb
#include <oneapi/tbb/spin_mutex.h>

#include <random>
#include <thread>

constexpr int TELLERS = 2;
constexpr int BRANCHES = 16;
constexpr int ACCOUNTS = 512;
constexpr long PAYMENTS = 60'000'000;
constexpr long PAYMENTS_PER_VISITOR = 100;

// Aligned, so that the linker's choice of neighbours decides nothing.
alignas(64) static tbb::speculative_spin_mutex branch_locks[BRANCHES];
alignas(64) static long balances[BRANCHES][ACCOUNTS];

static void pay_in(int branch, int account) {
    tbb::speculative_spin_mutex::scoped_lock lock(branch_locks[branch]);
    balances[branch][account]++;
}

static void serve(int teller) {
    constexpr int OWN = BRANCHES / TELLERS;
    std::minstd_rand chance(teller + 1);
    for (long payment = 0; payment < PAYMENTS; payment++) {
        bool is_visitor = payment % PAYMENTS_PER_VISITOR == 0;
        int branch = is_visitor ? chance() % BRANCHES : teller * OWN + chance() % OWN;
        pay_in(branch, chance() % ACCOUNTS);
    }
}

int main() {
    std::thread first(serve, 0);
    std::thread second(serve, 1);
    first.join();
    second.join();

    long total = 0;
    for (const auto &branch : balances)
        for (long balance : branch)
            total += balance;
    return total != TELLERS * PAYMENTS;
}
