/* Reads the ring buffer that the kernel fills for a thread's events. */
#pragma once

#include "common/arch/arch.h"
#include "common/perf/plan.h"
#include "common/perf/spe_area.h"

#define RING_SIZE (64 * KIB)
/* The most that a sample takes beside its copy of the stack. */
#define SAMPLE_HEAD_SIZE (96 + ARCH_REGISTER_COUNT * WORD_SIZE)
/* How many clock samples a ring is sure to hold. */
#define RING_SAMPLES (RING_SIZE / (SAMPLE_HEAD_SIZE + SAMPLED_STACK_SIZE))

struct ring {
    struct perf_event_mmap_page *control; /* NULL if there is no ring */
    size_t mapped_size;
    /* Of its clock event. The kernel's own samples go on giving the first after it is changed. */
    uint64_t period;
    /* Counted from the ring's records, because the kernel's own counter of them sees only its own
     * code. */
    uint64_t switches;
    uint64_t blocks;         /* those in which the thread did not stay ready to run */
    const struct plan *plan; /* may be NULL */
    struct spe_area area;    /* its samples count as the ring's */
    uint64_t
        ids[MOST_PLANNED]; /* a sample with none of these is a breakpoint's or a plain clock's */
};

/* Holds the program's data, so it must never be written out. */
struct raw_sample {
    enum sample_origin origin;
    const struct planned_event *event; /* may be NULL */
    /* Its address is the watched one in a breakpoint hit. A clock sample's period is in
     * nanoseconds. */
    struct perf_sample perf;
    uint64_t ran;               /* in a hit: the thread's CPU time since the breakpoint was armed */
    struct registers registers; /* not in a memory sample */
    uint64_t record[8 * KIB / sizeof(uint64_t)];
};

/* Settles for a smaller ring when locked memory is short. Returns 0 or a negative errno. The ring
 * keeps filling after the event's descriptor is closed. */
int ring_map(struct ring *ring, int event);
void ring_unmap(struct ring *ring);

/* For how many periods of the clock a ring of that size holds all that a plan writes. NULL stands
 * for a plain clock. */
unsigned ring_capacity_for(const struct plan *plan, uint64_t period, uint64_t size);
unsigned ring_capacity(const struct ring *ring);
bool ring_has_data(const struct ring *ring);
/* That of the next record: 0 if it is no sample, and UINT64_MAX if there is none. */
uint64_t ring_next_time(const struct ring *ring);
/* Takes one record, which must be there. Returns whether it is a sample of the program's own code,
 * and adds to `lost` what the kernel had no room for. */
bool ring_step(struct ring *ring, struct raw_sample *sample, uint64_t *lost);
/* Steps as far as the next such sample. */
bool ring_take(struct ring *ring, struct raw_sample *sample, uint64_t *lost);
