#include "analyzer/readers/perf/spe_trace.h"

#include "analyzer/model/each.h"
#include "common/perf/spe_sample.h"

#define KEY(number) GSIZE_TO_POINTER(number)
#define TRACE_OF_SPE 4
#define NOBODY UINT32_MAX

/* TOOL_RECORD_TIME_CONVERSION. Older ones end after `zero`. */
struct conversion {
    uint64_t shift, multiplier, zero, epoch, mask;
    uint8_t has_zero, is_short;
};

struct spe_trace {
    const struct perf_header *header;
    bool present, other_clock;
    uint64_t period, damaged, gaps;
    struct conversion conversion;
    GHashTable *processors; /* MIDR_EL1 by CPU */
    GHashTable *running;    /* tid by CPU */
    GHashTable *processes;  /* pid by tid */
};

struct held_sample {
    struct spe_record record;
    uint64_t time;
    uint32_t tid, cpu; /* those that its buffer was opened for, or NOBODY */
    bool timed;        /* by itself, and not by its place in the file */
};

struct spe_trace *spe_trace_new(const struct perf_header *header) {
    struct spe_trace *trace = g_new(struct spe_trace, 1);
    *trace = (struct spe_trace){header, .period = 1, .processors = g_hash_table_new(NULL, NULL),
                                .running = g_hash_table_new(NULL, NULL),
                                .processes = g_hash_table_new(NULL, NULL)};
    return trace;
}

void spe_trace_finish(struct spe_trace *trace) {
    GPtrArray *damage = trace->header->profile->damage;
    if (trace->damaged)
        g_ptr_array_add(
            damage, g_strdup_printf("%lu of its SPE records could not be decoded", trace->damaged));
    if (trace->gaps)
        g_ptr_array_add(damage, g_strdup_printf("SPE's buffer was full %lu time%s", trace->gaps,
                                                trace->gaps == 1 ? "" : "s"));
    g_hash_table_unref(trace->processors);
    g_hash_table_unref(trace->running);
    g_hash_table_unref(trace->processes);
    g_free(trace);
}

bool spe_trace_is_present(const struct spe_trace *trace) {
    return trace->present;
}

static uint64_t look_up(GHashTable *table, uint64_t key, uint64_t otherwise) {
    gpointer value;
    return g_hash_table_lookup_extended(table, KEY(key), NULL, &value) ? GPOINTER_TO_SIZE(value)
                                                                       : otherwise;
}

/* Each CPU has a magic number, its own number, and a count of values, of which MIDR_EL1 is first.
 */
static void read_processors(struct spe_trace *trace, struct bytes bytes) {
    struct bytes values;
    for (uint64_t head[3]; TAKE(&bytes, head) && head[2] < KIB &&
                           bytes_split(&bytes, head[2] * sizeof(uint64_t), &values);)
        g_hash_table_insert(trace->processors, KEY(head[1]), KEY(word_at(values, 0)));
}

/* The first version has two words, and starts with the PMU's type. Later ones start with their
 * version, the length of their head, and that type. */
static void read_description(struct spe_trace *trace, struct bytes bytes) {
    uint64_t kind;
    if (!TAKE(&bytes, kind) || (uint32_t)kind != TRACE_OF_SPE)
        return;
    bool is_first_version = word_count(bytes) <= 2;
    uint64_t type = word_at(bytes, is_first_version ? 0 : 2);
    if (!is_first_version && bytes_skip(&bytes, word_at(bytes, 1) * sizeof(uint64_t)))
        read_processors(trace, bytes);
    trace->present = true;
    trace->header->profile->source = SOURCE_SPE;
    EACH_POINTER (struct perf_event, event, trace->header->events) {
        if (event->attributes.type == type) {
            trace->period = MAX(event->attributes.sample_period, 1);
            trace->other_clock = event->attributes.use_clockid;
        }
    }
}

/* As perf_event.h explains at time_zero. 0 if it cannot be done. */
static uint64_t time_of(const struct spe_trace *trace, uint64_t ticks) {
    const struct conversion *by = &trace->conversion;
    if (!ticks || !by->multiplier || by->shift >= 64 || trace->other_clock)
        return 0;
    if (by->is_short)
        ticks = by->epoch + ((ticks - by->epoch) & by->mask);
    return by->zero + (uint64_t)((unsigned __int128)ticks * by->multiplier >> by->shift);
}

static void read_buffer(struct spe_trace *trace, struct bytes content, struct perf_file *file,
                        struct order *order, uint64_t latest) {
    struct {
        uint64_t size, offset, reference;
        uint32_t index, tid, cpu, reserved;
    } head;
    if (!TAKE(&content, head))
        return;
    struct held_sample held = {.tid = head.tid, .cpu = head.cpu};
    struct perf_record record = {{RECORD_OF_SPE_SAMPLE, 0, sizeof record.header + sizeof held},
                                 {&held, sizeof held}};
    struct bytes rest = {0};
    while (perf_file_more_attached(file, &rest)) {
        while (spe_record_take(&rest, &held.record, &trace->damaged)) {
            uint64_t time = time_of(trace, held.record.ticks);
            held.timed = time;
            held.time = time ? time : latest;
            if (held.record.direction)
                order_add(order, held.time, &record);
        }
    }
    trace->damaged += rest.size != 0;
}

void spe_trace_read(struct spe_trace *trace, const struct perf_record *record,
                    struct perf_file *file, struct order *order, uint64_t latest) {
    struct bytes content = record->content;
    if (record->header.type == TOOL_RECORD_AUXTRACE_INFO)
        read_description(trace, content);
    else if (record->header.type == TOOL_RECORD_TIME_CONVERSION)
        bytes_take(&content, &trace->conversion, MIN(content.size, sizeof trace->conversion));
    else if (record->header.type == TOOL_RECORD_AUXTRACE && trace->present)
        read_buffer(trace, content, file, order, latest);
}

/* `ids` has the pid in its low half and the tid in its high half. */
static void note_thread(struct spe_trace *trace, uint64_t ids) {
    g_hash_table_insert(trace->processes, KEY(ids >> 32), KEY((uint32_t)ids));
}

static uint64_t field_of(const struct spe_trace *trace, const struct perf_record *record,
                         uint64_t field, uint64_t otherwise) {
    const struct perf_event *event = perf_header_event_of(trace->header, record);
    return event && event->attributes.sample_id_all && (event->attributes.sample_type & field)
               ? perf_record_field(&event->attributes, record->header.type, record->content, field)
               : otherwise;
}

static void note_running(struct spe_trace *trace, const struct perf_record *record, uint64_t ids) {
    uint32_t cpu = (uint32_t)field_of(trace, record, PERF_SAMPLE_CPU, NOBODY);
    if (cpu == NOBODY || ids >> 32 == NOBODY)
        return;
    note_thread(trace, ids);
    g_hash_table_insert(trace->running, KEY(cpu), KEY(ids >> 32));
}

void spe_trace_follow(struct spe_trace *trace, const struct perf_record *record) {
    uint32_t type = record->header.type;
    uint64_t first = word_at(record->content, 0);
    bool leaves = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT;
    if (!trace->present)
        return;
    if (type == PERF_RECORD_COMM)
        note_thread(trace, first);
    else if (type == PERF_RECORD_FORK)
        note_thread(trace, (uint32_t)first | word_at(record->content, 1) << 32);
    else if (type == PERF_RECORD_ITRACE_START || (type == PERF_RECORD_SWITCH_CPU_WIDE && leaves))
        note_running(trace, record, first);
    else if ((type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) && !leaves)
        note_running(trace, record, field_of(trace, record, PERF_SAMPLE_TID, UINT64_MAX));
    else if (type == PERF_RECORD_AUX)
        trace->gaps += (word_at(record->content, 2) & PERF_AUX_FLAG_TRUNCATED) != 0;
}

static uint32_t thread_of(const struct spe_trace *trace, const struct held_sample *held) {
    const struct spe_record *record = &held->record;
    /* A context packet has the outermost tid, which means nothing to a perf in a container. */
    if (record->has_context && g_hash_table_contains(trace->processes, KEY(record->context)))
        return record->context;
    uint32_t guess = record->has_context && held->cpu != NOBODY ? record->context : held->tid;
    return held->timed ? (uint32_t)look_up(trace->running, held->cpu, guess) : guess;
}

struct perf_sample spe_trace_sample(const struct spe_trace *trace,
                                    const struct perf_record *record) {
    struct held_sample held;
    memcpy(&held, record->content.data, sizeof held);
    struct perf_sample sample = spe_sample(
        &held.record, look_up(trace->processors, held.cpu, trace->header->profile->processor));
    sample.time = held.time;
    sample.period = trace->period;
    sample.cpu = (uint16_t)MIN(held.cpu, NO_CPU);
    sample.tid = thread_of(trace, &held);
    sample.pid = (uint32_t)look_up(trace->processes, sample.tid, sample.tid);
    return sample;
}
