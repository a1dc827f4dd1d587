// A producer hands numbers to a consumer through an unbounded queue.
// flags: -ltbb
#include <oneapi/tbb/concurrent_queue.h>

#include <thread>

constexpr long ITEMS = 4'000'000;

static void produce(tbb::concurrent_queue<long> &queue) {
    for (long item = 0; item < ITEMS; item++)
        queue.push(item);
}

static long consume(tbb::concurrent_queue<long> &queue) {
    long sum = 0;
    for (long taken = 0; taken < ITEMS; taken++) {
        long item;
        while (!queue.try_pop(item))
            std::this_thread::yield();
        sum += item;
    }
    return sum;
}

int main() {
    tbb::concurrent_queue<long> queue;
    long sum = 0;
    std::thread producer([&] { produce(queue); });
    std::thread consumer([&] { sum = consume(queue); });
    producer.join();
    consumer.join();
    return sum != ITEMS * (ITEMS - 1) / 2;
}
