#include "common/perf/record.h"

/* These are newer than some kernel headers. */
#define FORMAT_LOST (1U << 4)
#define BRANCH_COUNTERS (1U << 19)

#define WORD sizeof(uint64_t)

/* Remembers running out, so that a parse needs one check at its end. */
struct fields {
    struct bytes rest;
    bool cut_short;
};

static inline uint64_t next_word(struct fields *fields, uint64_t present) {
    uint64_t word = 0;
    fields->cut_short |= present && !TAKE(&fields->rest, word);
    return word;
}

static struct bytes next_array(struct fields *fields, uint64_t count, uint64_t size) {
    struct bytes part = {0};
    fields->cut_short |= count > UINT16_MAX || !bytes_split(&fields->rest, count * size, &part);
    return part;
}

static unsigned count_of(uint64_t bits) {
    return (unsigned)__builtin_popcountll(bits);
}

bool perf_counters_parse(uint64_t format, struct bytes *from, struct perf_counters *counters) {
    struct fields fields = {*from, false};
    bool is_group = format & PERF_FORMAT_GROUP;
    uint64_t first = next_word(&fields, true);
    counters->enabled = next_word(&fields, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
    counters->running = next_word(&fields, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
    unsigned times =
        is_group
            ? 0
            : count_of(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    counters->count = is_group ? first : 1;
    counters->stride = 1 + times + count_of(format & (PERF_FORMAT_ID | FORMAT_LOST));
    counters->id_offset = format & PERF_FORMAT_ID ? 1 + times : 0;
    /* A single counter has the times between its value and its id. */
    if (!is_group)
        fields.rest = *from;
    counters->values = next_array(&fields, counters->count, counters->stride * WORD);
    *from = fields.rest;
    return !fields.cut_short;
}

static void take_arrays(const struct perf_event_attr *event, struct fields *fields,
                        struct perf_sample *sample) {
    uint64_t type = event->sample_type;
    if (type & PERF_SAMPLE_READ)
        fields->cut_short |=
            !perf_counters_parse(event->read_format, &fields->rest, &sample->counters);
    if (type & PERF_SAMPLE_CALLCHAIN)
        sample->callchain = next_array(fields, next_word(fields, true), WORD);
    uint32_t raw_size;
    if (type & PERF_SAMPLE_RAW)
        fields->cut_short |= !TAKE(&fields->rest, raw_size) || !bytes_skip(&fields->rest, raw_size);
    if (type & PERF_SAMPLE_BRANCH_STACK) {
        uint64_t count = next_word(fields, true);
        next_word(fields, event->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
        sample->branches = next_array(fields, count, BRANCH_WORDS * WORD);
        next_array(fields, event->branch_sample_type & BRANCH_COUNTERS ? count : 0, WORD);
    }
    if ((sample->register_abi = next_word(fields, type & PERF_SAMPLE_REGS_USER)))
        sample->registers = next_array(fields, count_of(event->sample_regs_user), WORD);
    uint64_t stack_size = next_word(fields, type & PERF_SAMPLE_STACK_USER);
    if (stack_size) {
        sample->stack = next_array(fields, stack_size, 1);
        uint64_t valid = next_word(fields, true);
        sample->stack.size = MIN(sample->stack.size, valid);
    }
}

bool perf_sample_parse(const struct perf_event_attr *event, struct bytes content,
                       struct perf_sample *sample) {
    uint64_t type = event->sample_type;
    struct fields fields = {content, false};
    *sample = (struct perf_sample){.id = next_word(&fields, type & PERF_SAMPLE_IDENTIFIER)};
    sample->ip = next_word(&fields, type & PERF_SAMPLE_IP);
    uint64_t task = next_word(&fields, type & PERF_SAMPLE_TID);
    sample->pid = (uint32_t)task;
    sample->tid = (uint32_t)(task >> 32);
    sample->time = next_word(&fields, type & PERF_SAMPLE_TIME);
    sample->address = next_word(&fields, type & PERF_SAMPLE_ADDR);
    sample->id |= next_word(&fields, type & PERF_SAMPLE_ID);
    next_word(&fields, type & PERF_SAMPLE_STREAM_ID);
    uint32_t cpu = type & PERF_SAMPLE_CPU ? (uint32_t)next_word(&fields, true) : NO_CPU;
    sample->cpu = (uint16_t)MIN(cpu, NO_CPU);
    sample->period = type & PERF_SAMPLE_PERIOD ? next_word(&fields, true)
                     : event->freq             ? 1
                                               : event->sample_period;
    take_arrays(event, &fields, sample);
    uint64_t weight = next_word(&fields, type & PERF_SAMPLE_WEIGHT_TYPE);
    sample->latency = type & PERF_SAMPLE_WEIGHT ? weight : (uint32_t)weight;
    sample->data_source = next_word(&fields, type & PERF_SAMPLE_DATA_SRC);
    next_word(&fields, type & PERF_SAMPLE_TRANSACTION);
    if (next_word(&fields, type & PERF_SAMPLE_REGS_INTR))
        next_array(&fields, count_of(event->sample_regs_intr), WORD);
    sample->physical_address = next_word(&fields, type & PERF_SAMPLE_PHYS_ADDR);
    return !fields.cut_short;
}

uint64_t perf_record_field(const struct perf_event_attr *event, uint32_t type, struct bytes content,
                           uint64_t field) {
    static const uint64_t in_sample[] = {PERF_SAMPLE_IDENTIFIER,
                                         PERF_SAMPLE_IP,
                                         PERF_SAMPLE_TID,
                                         PERF_SAMPLE_TIME,
                                         PERF_SAMPLE_ADDR,
                                         PERF_SAMPLE_ID,
                                         0};
    static const uint64_t from_end[] = {PERF_SAMPLE_IDENTIFIER,
                                        PERF_SAMPLE_CPU,
                                        PERF_SAMPLE_STREAM_ID,
                                        PERF_SAMPLE_ID,
                                        PERF_SAMPLE_TIME,
                                        PERF_SAMPLE_TID,
                                        0};
    bool is_sample = type == PERF_RECORD_SAMPLE;
    if (!(event->sample_type & field) || !(is_sample || event->sample_id_all))
        return 0;
    uint64_t index = 0;
    for (const uint64_t *other = is_sample ? in_sample : from_end; *other && *other != field;
         other++)
        index += (event->sample_type & *other) != 0;
    return word_at(content, is_sample ? index : word_count(content) - 1 - index);
}

uint64_t perf_record_lost(uint32_t type, struct bytes content) {
    return type == PERF_RECORD_LOST           ? word_at(content, 1)
           : type == PERF_RECORD_LOST_SAMPLES ? word_at(content, 0)
                                              : 0;
}
