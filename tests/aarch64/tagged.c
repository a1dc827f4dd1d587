/* Two threads count in one heap object, each through a pointer with a tag of its own. */
#include "../cases/case.h"

#define BATCHES 1000000
#define BATCH_SIZE 2000
#define SEPARATE __attribute__((noinline)) static

struct meter {
    volatile long sent, received;
};

static struct meter *shared_meter;

static struct meter *tagged(struct meter *meter, uintptr_t tag) {
    return (struct meter *)((uintptr_t)meter | tag << 56);
}

SEPARATE void count_sent(struct meter *meter) {
    for (int i = 0; i < BATCH_SIZE; i++)
        meter->sent++;
}

SEPARATE void count_received(struct meter *meter) {
    for (int i = 0; i < BATCH_SIZE; i++)
        meter->received++;
}

static void *sender(void *unused) {
    struct meter *meter = tagged(shared_meter, 0x2a);
    for (long i = 0; i < BATCHES; i++)
        count_sent(meter);
    return unused;
}

static void *receiver(void *unused) {
    struct meter *meter = tagged(shared_meter, 0xf3);
    for (long i = 0; i < BATCHES; i++)
        count_received(meter);
    return unused;
}

SEPARATE struct meter *new_meter(void) {
    struct meter *meter = aligned_alloc(64, 64);
    if (meter)
        *meter = (struct meter){0, 0};
    return meter;
}

SEPARATE void set_up(void) {
    shared_meter = new_meter();
}

int main(void) {
    set_up();
    return shared_meter ? run_two(sender, receiver) : 2;
}
