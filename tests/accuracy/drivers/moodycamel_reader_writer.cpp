// A producer hands numbers to a consumer through a queue of a fixed size.
// Without NDEBUG the queue has two flags for its assertions, and they share a line.
// flags: -DNDEBUG
#include <readerwriterqueue/readerwriterqueue.h>

#include <thread>

constexpr long ITEMS = 160'000'000;

static void produce(moodycamel::ReaderWriterQueue<long> &queue) {
    for (long item = 0; item < ITEMS; item++)
        while (!queue.try_enqueue(item))
            std::this_thread::yield();
}

static long consume(moodycamel::ReaderWriterQueue<long> &queue) {
    long sum = 0;
    for (long taken = 0; taken < ITEMS; taken++) {
        long item;
        while (!queue.try_dequeue(item))
            std::this_thread::yield();
        sum += item;
    }
    return sum;
}

int main() {
    moodycamel::ReaderWriterQueue<long> queue(4096);
    long sum = 0;
    std::thread producer([&] { produce(queue); });
    std::thread consumer([&] { sum = consume(queue); });
    producer.join();
    consumer.join();
    return sum != ITEMS * (ITEMS - 1) / 2;
}
