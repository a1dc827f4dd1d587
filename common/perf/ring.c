#include "common/perf/ring.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SMALLEST_RING_SIZE (16 * KIB)

/* The sample layout that events.c asks for. */
struct kernel_sample {
    struct perf_event_header header;
    uint64_t ip, time, address;
    uint32_t cpu, reserved;

    uint64_t abi, registers[ARCH_REGISTER_COUNT];
    uint64_t stack_size, stack[SAMPLED_STACK_SIZE / sizeof(uint64_t)], valid_stack_size;
};

union kernel_record {
    struct perf_event_header header;
    struct kernel_sample sample;
    struct {
        struct perf_event_header header;
        uint64_t id, count;
    } lost;
};

int ring_map(struct ring *ring, int event, uint64_t period) {
    for (size_t size = RING_SIZE;; size /= 2) {
        size_t mapped_size = size + (size_t)getpagesize();
        /* Not mmap(), whose hook would take this for one of the host's shared mappings. */
        void *memory = (void *)syscall(SYS_mmap, NULL, mapped_size, PROT_READ | PROT_WRITE,
                                       MAP_SHARED, event, 0);
        if (memory != MAP_FAILED) {
            *ring = (struct ring){memory, mapped_size, period};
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
    return (unsigned)(ring->control->data_size / sizeof(struct kernel_sample)) - 1;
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

static void convert(const struct kernel_sample *from, struct raw_sample *to) {
    to->pc = from->ip;
    to->time = from->time;

    to->breakpoint = from->address;
    to->cpu = from->cpu;
    registers_from_perf(from->registers, &to->registers);
    to->stack_size = from->stack_size ? MIN(from->valid_stack_size, sizeof to->stack) : 0;
    memcpy(to->stack, from->stack, to->stack_size);
}

bool ring_take(struct ring *ring, struct raw_sample *sample, uint64_t *lost) {
    while (ring_has_data(ring)) {
        struct perf_event_mmap_page *control = ring->control;
        union kernel_record record;
        copy_out(control, &record.header, sizeof record.header);
        size_t size = MAX(record.header.size, sizeof record.header);
        copy_out(control, &record, MIN(size, sizeof record));
        /* The release lets the kernel overwrite what has now been copied. */
        __atomic_store_n(&control->data_tail, control->data_tail + size, __ATOMIC_RELEASE);

        if (record.header.type == PERF_RECORD_LOST && size >= sizeof record.lost)
            *lost += record.lost.count;
        if (record.header.type != PERF_RECORD_SAMPLE)
            continue;
        bool whole = size == sizeof record.sample || size == offsetof(struct kernel_sample, stack);
        if (whole && record.sample.abi == PERF_SAMPLE_REGS_ABI_64) {
            convert(&record.sample, sample);
            sample->period = ring->period;
            return true;
        }
        ++*lost;
    }
    return false;
}
