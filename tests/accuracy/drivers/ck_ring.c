// A producer hands packets to a consumer through a ring.
#include <ck_ring.h>
#include <pthread.h>
#include <sched.h>

enum { SLOTS = 4096, PACKETS = 70000000 };

struct packet {
    long sequence;
    long length;
};

CK_RING_PROTOTYPE(packet, packet)

// Aligned, so that the linker's choice of neighbours decides nothing.
static ck_ring_t ring CK_CC_CACHELINE;
static struct packet slots[SLOTS] CK_CC_CACHELINE;

static void *produce(void *unused) {
    for (long sequence = 0; sequence < PACKETS; sequence++) {
        struct packet packet = {sequence, 64 + sequence % 1024};
        while (!CK_RING_ENQUEUE_SPSC(packet, &ring, slots, &packet))
            sched_yield();
    }
    return unused;
}

static long consume(void) {
    long out_of_order = 0;
    for (long sequence = 0; sequence < PACKETS; sequence++) {
        struct packet packet;
        while (!CK_RING_DEQUEUE_SPSC(packet, &ring, slots, &packet))
            sched_yield();
        out_of_order += packet.sequence != sequence;
    }
    return out_of_order;
}

int main(void) {
    ck_ring_init(&ring, SLOTS);
    pthread_t producer;
    if (pthread_create(&producer, NULL, produce, NULL))
        return 1;
    long out_of_order = consume();
    pthread_join(producer, NULL);
    return out_of_order != 0;
}
