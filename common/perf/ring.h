/* Reads the ring buffer that the kernel fills for a thread's events. */
#pragma once

#include "common/arch/arch.h"
#include "common/perf/events.h"

struct perf_event_mmap_page;

struct ring {
    struct perf_event_mmap_page *control; /* NULL if there is no ring */
    size_t mapped_size;
    /* Of its clock event. The kernel's own samples go on giving the first after it is changed. */
    uint64_t period;
};

/* Holds the program's data, so it must never be written out. */
struct raw_sample {
    uint64_t pc, time, period;
    uint64_t breakpoint; /* the address that was watched; 0 in a clock sample */
    uint32_t cpu;
    struct registers registers;
    uint64_t stack_size; /* bytes of `stack` that are valid, from the stack pointer up */
    uint64_t stack[SAMPLED_STACK_SIZE / sizeof(uint64_t)];
};

#define RING_SIZE (64 * KIB)
/* How many samples a ring of that size is sure to hold. */
#define RING_SAMPLES (RING_SIZE / (sizeof(struct raw_sample) + 32))

/* Settles for a smaller ring when locked memory is short. Returns 0 or a negative errno. The ring
 * keeps filling after the event's descriptor is closed. */
int ring_map(struct ring *ring, int event, uint64_t period);
void ring_unmap(struct ring *ring);

/* How many samples it is sure to hold. */
unsigned ring_capacity(const struct ring *ring);

bool ring_has_data(const struct ring *ring);

/* Takes the next sample, and adds to `lost` what the kernel had no room for. */
bool ring_take(struct ring *ring, struct raw_sample *sample, uint64_t *lost);
