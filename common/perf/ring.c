#include "common/perf/ring.h"

#include <errno.h>

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SMALLEST_RING_SIZE (16 * KIB)

int ring_map(struct ring *ring, int event) {
    for (size_t size = RING_SIZE;; size /= 2) {
        size_t mapped_size = size + (size_t)getpagesize();
        /* Not mmap(), whose hook would take this for one of the host's shared mappings. */
        void *memory = (void *)syscall(SYS_mmap, NULL, mapped_size, PROT_READ | PROT_WRITE,
                                       MAP_SHARED, event, 0);
        if (memory != MAP_FAILED) {
            ring->control = memory;
            ring->mapped_size = mapped_size;
            return 0;
        }
        if (errno != EPERM || size == SMALLEST_RING_SIZE)
            return -errno;
    }
}

void ring_unmap(struct ring *ring) {
    if (ring->control)
        syscall(SYS_munmap, ring->control, ring->mapped_size);
    ring->control = NULL;
}

unsigned ring_capacity(const struct ring *ring) {
    return (unsigned)(ring->control->data_size / (SAMPLE_HEAD_SIZE + SAMPLED_STACK_SIZE)) - 1;
}

bool ring_has_data(const struct ring *ring) {
    return ring->control &&
           __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) != ring->control->data_tail;
}

static void copy_out(const struct perf_event_mmap_page *control, void *to, size_t size) {
    const char *data = (const char *)control + control->data_offset;
    size_t offset = control->data_tail % control->data_size;
    size_t before_wrap = MIN(size, control->data_size - offset);
    memcpy(mempcpy(to, data + offset, before_wrap), data, size - before_wrap);
}

static const struct planned_event *planned_event(const struct ring *ring, uint64_t id) {
    for (unsigned i = 0; ring->plan && i < ring->plan->count; i++) {
        if (ring->ids[i] == id)
            return &ring->plan->events[i];
    }
    return NULL;
}

static bool convert(const struct ring *ring, struct bytes content, struct raw_sample *sample) {
    const struct planned_event *event = sample->event = planned_event(ring, word_at(content, 0));
    struct perf_event_attr plain = event_with_registers(0);
    struct perf_sample *perf = &sample->perf;
    if (!perf_sample_parse(event ? &event->attributes : &plain, content, perf))
        return false;
    if (event && event->role == ROLE_MEMORY) {
        sample->origin = ORIGIN_MEMORY;
        return true;
    }
    if (perf->register_abi != PERF_SAMPLE_REGS_ABI_64)
        return false;
    sample->origin = event && event->role == ROLE_BRANCHES ? ORIGIN_EVENT
                     : !perf->address                      ? ORIGIN_CLOCK
                     : perf->address == perf->ip           ? ORIGIN_PROBE
                                                           : ORIGIN_WATCH;
    perf->period = sample->origin == ORIGIN_EVENT ? perf->period : ring->period;
    registers_from_perf(perf->registers.data, &sample->registers);
    return true;
}

bool ring_take(struct ring *ring, struct raw_sample *sample, uint64_t *lost) {
    while (ring_has_data(ring)) {
        struct perf_event_mmap_page *control = ring->control;
        struct perf_event_header header;
        copy_out(control, &header, sizeof header);
        size_t size = MAX(header.size, sizeof header), kept = MIN(size, sizeof sample->record);
        copy_out(control, sample->record, kept);
        /* The release lets the kernel overwrite what has now been copied. */
        __atomic_store_n(&control->data_tail, control->data_tail + size, __ATOMIC_RELEASE);
        struct bytes content = {sample->record + 1, kept - sizeof header};
        *lost += perf_record_lost(header.type, content);
        ring->switches +=
            header.type == PERF_RECORD_SWITCH && (header.misc & PERF_RECORD_MISC_SWITCH_OUT);
        if (header.type != PERF_RECORD_SAMPLE ||
            (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
            continue;
        if (convert(ring, content, sample))
            return true;
        ++*lost;
    }
    return false;
}
