/* Reads the AUX area that SPE fills for a thread. Whenever SPE stops, which it does when the thread
 * leaves a CPU, a record in the ring announces the stretch that was written, with a time and a CPU.
 */
#pragma once

#include "common/perf/plan.h"
#include "common/perf/record.h"

#define SPE_AREA_SIZE (64 * KIB)

struct spe_area {
    const char *data; /* NULL if there is no area */
    uint64_t size;
    const struct planned_event *event;
    /* The latest stretch. */
    struct bytes rest;
    uint64_t end;
    uint16_t cpu;
    /* SPE's timer stood at `ticks` at that time. */
    uint64_t ticks, time;
    bool has_next;
    struct perf_sample next;
};

/* `control` is the event's ring. Returns 0 or a negative errno. */
int spe_area_map(struct spe_area *area, struct perf_event_mmap_page *control, int descriptor,
                 const struct planned_event *event);
void spe_area_unmap(struct spe_area *area);

/* Starts on the stretch that a PERF_RECORD_AUX announces. There must be no next sample. */
void spe_area_start(struct spe_area *area, struct perf_event_mmap_page *control,
                    struct bytes announcement, uint64_t *lost);
/* Finds the stretch's next access, or else gives its room back to the kernel. */
void spe_area_advance(struct spe_area *area, struct perf_event_mmap_page *control, uint64_t *lost);
