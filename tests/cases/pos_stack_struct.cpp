// expect: false-sharing words_indexed links_followed
// A struct on the main thread's stack, captured by reference; each worker updates its own field.
#include <atomic>
#include <cstdio>
#include <thread>

#define ROUNDS 42000000L
#ifdef FIXED
#define OWN_LINE alignas(64)
#else
#define OWN_LINE
#endif

struct CrawlTotals {
    alignas(64) std::atomic<long> words_indexed{0};
    OWN_LINE std::atomic<long> links_followed{0};
};

int main() {
    CrawlTotals totals;
    std::thread indexer([&totals] {
        for (long i = 0; i < ROUNDS; i++)
            totals.words_indexed += i & 7;
    });
    std::thread follower([&totals] {
        for (long i = 0; i < ROUNDS; i++)
            totals.links_followed += i & 3;
    });
    indexer.join();
    follower.join();
    std::printf("words %ld links %ld\n", totals.words_indexed.load(), totals.links_followed.load());
    return 0;
}
