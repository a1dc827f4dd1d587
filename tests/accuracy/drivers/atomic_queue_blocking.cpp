// A producer hands tickets to a consumer through a ring, and each waits at its slot.
#include <atomic_queue/atomic_queue.h>

#include <thread>

constexpr long TICKETS = 40'000'000;

using Queue = atomic_queue::AtomicQueue<long, 65536>;

// The tickets start at 1, since 0 marks an empty slot.
static void produce(Queue &queue) {
    for (long ticket = 1; ticket <= TICKETS; ticket++)
        queue.push(ticket);
}

static long consume(Queue &queue) {
    long sum = 0;
    for (long taken = 0; taken < TICKETS; taken++)
        sum += queue.pop();
    return sum;
}

int main() {
    static Queue queue;
    long sum = 0;
    std::thread producer([&] { produce(queue); });
    std::thread consumer([&] { sum = consume(queue); });
    producer.join();
    consumer.join();
    return sum != TICKETS * (TICKETS + 1) / 2;
}
