#include "common/perf/ring.h"

#include <errno.h>

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SMALLEST_RING_SIZE (16 * KIB)
/* A thread that does little but hand work to another. */
#define BUSIEST_SWITCHING (10 * MICROSECOND)
#define DEEPEST_BRANCH_RECORD 32

int ring_map(struct ring *ring, int event) {
    for (size_t size = RING_SIZE;; size /= 2) {
        size_t mapped_size = size + (size_t)getpagesize();
        void *memory = mmap(NULL, mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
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
    spe_area_unmap(&ring->area);
    if (ring->control)
        munmap(ring->control, ring->mapped_size);
    ring->control = NULL;
}

static uint64_t sample_size(const struct plan *plan, const struct planned_event *event) {
    enum { GROUP_HEAD_WORDS = 3 };
    uint64_t type = event->attributes.sample_type, words = 0;
    if (type & PERF_SAMPLE_READ) {
        int leader = event->leader == NO_LEADER ? (int)(event - plan->events) : event->leader;
        words += GROUP_HEAD_WORDS + 1;
        for (unsigned i = 0; i < plan->count; i++)
            words += plan->events[i].leader == leader;
    }
    if (type & PERF_SAMPLE_BRANCH_STACK)
        words += 2 + DEEPEST_BRANCH_RECORD * BRANCH_WORDS;
    return SAMPLE_HEAD_SIZE - (type & PERF_SAMPLE_REGS_USER ? 0 : sizeof(struct registers)) +
           event->attributes.sample_stack_user + words * sizeof(uint64_t);
}

unsigned ring_capacity_for(const struct plan *plan, uint64_t period, uint64_t size) {
    /* Of several clocks only one runs at a time, since each has its own kind of core. */
    uint64_t clock = SAMPLE_HEAD_SIZE + SAMPLED_STACK_SIZE, others = 0;
    for (unsigned i = 0; plan && i < plan->count; i++) {
        const struct planned_event *event = &plan->events[i];
        if (event->role == ROLE_CLOCK)
            clock = MAX(clock, sample_size(plan, event));
        else if (event->attributes.freq)
            others += sample_size(plan, event) * event->attributes.sample_freq * period / SECOND;
        if (event->attributes.context_switch)
            others += 2 * sizeof(struct perf_event_header) * period / BUSIEST_SWITCHING;
    }
    /* One period's room is kept spare. */
    return (unsigned)MAX(size / (clock + others), 2) - 1;
}

unsigned ring_capacity(const struct ring *ring) {
    return ring_capacity_for(ring->plan, ring->period, ring->control->data_size);
}

bool ring_has_data(const struct ring *ring) {
    if (ring->area.has_next)
        return true;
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
    enum { ADDRESS_WORD = 3 };
    bool is_hit = !event && word_at(content, ADDRESS_WORD);
    struct perf_event_attr plain =
        is_hit ? breakpoint_event(BREAK_ON_ACCESS, 0, 0) : event_with_registers(0);
    struct perf_sample *perf = &sample->perf;
    if (!perf_sample_parse(event ? &event->attributes : &plain, content, perf))
        return false;
    sample->ran = is_hit ? perf->counters.running : 0;
    perf->counters.count *= !is_hit;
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

uint64_t ring_next_time(const struct ring *ring) {
    /* Every sample starts so: see event_basics(). */
    struct {
        struct perf_event_header header;
        uint64_t id, ip, time;
    } start;
    if (!ring_has_data(ring))
        return UINT64_MAX;
    if (ring->area.has_next)
        return MIN(ring->area.next.time, UINT64_MAX - 1);
    copy_out(ring->control, &start, sizeof start);
    return start.header.type == PERF_RECORD_SAMPLE ? MIN(start.time, UINT64_MAX - 1) : 0;
}

bool ring_step(struct ring *ring, struct raw_sample *sample, uint64_t *lost) {
    struct perf_event_mmap_page *control = ring->control;
    if (ring->area.has_next) {
        sample->origin = ORIGIN_MEMORY;
        sample->event = ring->area.event;
        sample->perf = ring->area.next;
        spe_area_advance(&ring->area, control, lost);
        return true;
    }
    struct perf_event_header header;
    copy_out(control, &header, sizeof header);
    size_t size = MAX(header.size, sizeof header), kept = MIN(size, sizeof sample->record);
    copy_out(control, sample->record, kept);
    /* The release lets the kernel overwrite what has now been copied. */
    __atomic_store_n(&control->data_tail, control->data_tail + size, __ATOMIC_RELEASE);
    struct bytes content = {sample->record + 1, kept - sizeof header};
    *lost += perf_record_lost(header.type, content);
    if (header.type == PERF_RECORD_SWITCH && (header.misc & PERF_RECORD_MISC_SWITCH_OUT)) {
        ring->switches++;
        ring->blocks += !(header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
    }
    if (header.type == PERF_RECORD_AUX && ring->area.data)
        spe_area_start(&ring->area, control, content, lost);
    if (header.type != PERF_RECORD_SAMPLE ||
        (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
        return false;
    bool converted = convert(ring, content, sample);
    *lost += !converted;
    return converted;
}

bool ring_take(struct ring *ring, struct raw_sample *sample, uint64_t *lost) {
    while (ring_has_data(ring)) {
        if (ring_step(ring, sample, lost))
            return true;
    }
    return false;
}
