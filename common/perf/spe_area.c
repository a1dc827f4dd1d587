#include "common/perf/spe_area.h"

#include "common/perf/spe_sample.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NTP slews the monotonic clock by at most one part in this many. */
#define SLEW 2000

int spe_area_map(struct spe_area *area, struct perf_event_mmap_page *control, int descriptor,
                 const struct planned_event *event) {
    uint64_t size = MAX(SPE_AREA_SIZE, 2 * (uint64_t)getpagesize());
    control->aux_offset = control->data_offset + control->data_size;
    control->aux_size = size;
    /* Writable, or the kernel would overwrite what has not been read. */
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor,
                        (off_t)control->aux_offset);
    if (memory == MAP_FAILED)
        return -errno;
    *area = (struct spe_area){.data = memory, .size = size, .event = event};
    return 0;
}

void spe_area_unmap(struct spe_area *area) {
    if (area->data)
        munmap((void *)area->data, area->size);
    *area = (struct spe_area){0};
}

static uint64_t duration(const struct perf_event_mmap_page *control, uint64_t ticks) {
    return control->cap_user_time
               ? (uint64_t)((unsigned __int128)ticks * control->time_mult >> control->time_shift)
               : 0;
}

/* The kernel gives the timer's rate, but not how it stands to the monotonic clock. A stretch's last
 * record came before its announcement, so the earliest time that any stretch implies is the best.
 */
static void set_clock(struct spe_area *area, const struct perf_event_mmap_page *control,
                      uint64_t announced) {
    uint64_t last = 0, damaged = 0;
    bool found = false;
    struct bytes rest = area->rest;
    for (struct spe_record record; spe_record_take(&rest, &record, &damaged); found = true)
        last = MAX(last, record.ticks);
    if (!found)
        return;
    uint64_t passed = area->ticks && last > area->ticks ? duration(control, last - area->ticks) : 0;
    area->time = passed ? MIN(announced, area->time + passed + passed / SLEW) : announced;
    area->ticks = last;
}

void spe_area_start(struct spe_area *area, struct perf_event_mmap_page *control,
                    struct bytes announcement, uint64_t *lost) {
    struct {
        uint64_t offset, size, flags, time;
        uint32_t cpu;
    } __attribute__((packed)) stretch;
    if (!TAKE(&announcement, stretch))
        return;
    /* The driver pads the end of the area, so that no stretch wraps. */
    uint64_t start = stretch.offset % area->size;
    area->rest = (struct bytes){area->data + start, MIN(stretch.size, area->size - start)};
    area->end = stretch.offset + stretch.size;
    area->cpu = (uint16_t)MIN(stretch.cpu, NO_CPU);
    /* Nobody knows how many it would have been. */
    *lost += (stretch.flags & PERF_AUX_FLAG_TRUNCATED) != 0;
    set_clock(area, control, stretch.time);
    spe_area_advance(area, control, lost);
}

void spe_area_advance(struct spe_area *area, struct perf_event_mmap_page *control, uint64_t *lost) {
    for (struct spe_record record; spe_record_take(&area->rest, &record, lost);) {
        if (!record.direction)
            continue;
        uint64_t age = record.ticks ? duration(control, area->ticks - record.ticks) : 0;
        area->next = spe_sample(&record, area->event->processor);
        area->next.time = area->time - MIN(age, area->time);
        area->next.cpu = area->cpu;
        area->next.period = area->event->attributes.sample_period;
        area->has_next = true;
        return;
    }
    area->has_next = false;
    __atomic_store_n(&control->aux_tail, area->end, __ATOMIC_RELEASE);
}
