#include "analyzer/readers/perf/perf_data.h"

#include "analyzer/model/each.h"
#include "analyzer/model/error.h"
#include "analyzer/readers/perf/order.h"
#include "analyzer/readers/perf/parts.h"
#include "analyzer/readers/perf/spe_trace.h"
#include "analyzer/readers/perf/tasks.h"
#include "common/recording/codec.h"
#include "common/system/files.h"

#define MOST_CALLERS 128

/* What a counter stood at when it was last read. */
struct total {
    uint64_t id, tid;
    const struct counter *counter;
    uint64_t value, enabled, running;
};

struct reader {
    struct profile *profile;
    struct sink sink;
    struct perf_header header;
    struct tasks *tasks;
    struct spe_trace *spe;
    struct order *order;
    const struct perf_event *primary; /* the first to have a sample */
    GHashTable *totals;               /* struct total, each its own key */
    GHashTable *enabled_times;        /* likewise, by event and thread */
    uint64_t lost_records, lost_samples, malformed;
};

/* The first address is the sample's own, and the highest values only mark a change of context. */
static const struct stack *callers_of(struct reader *reader, struct task *task,
                                      const struct perf_sample *sample) {
    uint64_t frames[MOST_CALLERS];
    unsigned depth = 0;
    bool is_first = true, unmapped = false;
    for (uint64_t i = 0; i < word_count(sample->callchain) && depth < MOST_CALLERS; i++) {
        uint64_t address = word_at(sample->callchain, i);
        if (address >= (uint64_t)PERF_CONTEXT_MAX)
            continue;
        if (!is_first)
            frames[depth++] = task_location(reader->tasks, task, address, &unmapped);
        is_first = false;
    }
    return depth ? profile_intern_stack(reader->profile, frames, depth) : NULL;
}

/* A hybrid processor has the same event once for each kind of core, with that in the top half. */
static bool is_primary(struct reader *reader, const struct perf_event *event) {
    reader->primary = reader->primary ? reader->primary : event;
    return event->attributes.type == reader->primary->attributes.type &&
           (uint32_t)event->attributes.config == (uint32_t)reader->primary->attributes.config;
}

/* perf asks any event for a data source, with -d or --call-graph dwarf, and gets "not available".
 * A memory event, which has latencies, gets the same for an operation that is no access. */
static bool is_memory_sample(const struct perf_event_attr *attributes, uint64_t data_source) {
    bool is_raw = attributes->type == PERF_TYPE_RAW || attributes->type >= PERF_TYPE_MAX;
    return (attributes->sample_type & PERF_SAMPLE_DATA_SRC) &&
           (memory_direction(data_source) ||
            (is_raw &&
             (attributes->sample_type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))));
}

static void describe_access(struct event *event, const struct event_details *details) {
    union perf_mem_data_src source = {.val = details->data_source};
    event->origin = ORIGIN_MEMORY;
    event->weight = 0;
    event->flags = memory_direction(source.val);
    if (event->flags && (source.mem_lock & PERF_MEM_LOCK_LOCKED))
        event->flags = ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC;
    event->instruction = event->location;
}

static guint hash_total(gconstpointer key) {
    const struct total *total = key;
    return (guint)hash_combine(total->id, total->tid);
}

static gboolean same_total(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, offsetof(struct total, counter)) == 0;
}

/* An id stands for an event on one CPU or in one thread, but inherited events share their parent's.
 */
static struct total *total_of(struct reader *reader, uint64_t id, const struct perf_event *event,
                              uint32_t tid) {
    struct total key = {.id = id, .tid = event->attributes.inherit ? tid : 0},
                 *total = g_hash_table_lookup(reader->totals, &key);
    if (!total) {
        struct profile *profile = reader->profile;
        key.counter = profile_intern_counter(
            profile,
            (struct counter){profile_keep_text(profile, bytes_of(event->name)),
                             profile_keep_text(profile, bytes_of(event->unit)), event->scale});
        g_hash_table_add(reader->totals, total = g_memdup2(&key, sizeof key));
    }
    return total;
}

static void add_readings(struct reader *reader, const struct perf_sample *sample,
                         struct reading *readings, struct event_details *details) {
    const struct perf_counters *counters = &sample->counters;
    details->readings = readings;
    for (uint64_t i = 0; i < MIN(counters->count, MOST_READINGS); i++) {
        uint64_t id = perf_counter_id(counters, i), value = perf_counter_value(counters, i);
        const struct perf_event *event =
            g_hash_table_lookup(reader->header.events_by_id, GSIZE_TO_POINTER(id));
        if (!event)
            continue;
        struct total *total = total_of(reader, id, event, sample->tid);
        readings[details->reading_count++] =
            (struct reading){total->counter, value - MIN(value, total->value)};
        details->enabled = counters->enabled - MIN(counters->enabled, total->enabled);
        details->running = counters->running - MIN(counters->running, total->running);
        *total = (struct total){total->id, total->tid,        total->counter,
                                value,     counters->enabled, counters->running};
    }
}

/* perf opens a thread's events once for each CPU, and each is enabled while the thread runs on any.
 * Time that a sample on another CPU has covered would pass for multiplexing. */
static void discount_other_cpus(struct reader *reader, const struct perf_event *sampled,
                                const struct perf_sample *sample, struct event_details *details) {
    struct total key = {.id = (uintptr_t)sampled, .tid = sample->tid},
                 *latest = g_hash_table_lookup(reader->enabled_times, &key);
    if (!latest)
        g_hash_table_add(reader->enabled_times, latest = g_memdup2(&key, sizeof key));
    uint64_t enabled = sample->counters.enabled;
    if (details->enabled > details->running && enabled >= latest->enabled)
        details->enabled = CLAMP(enabled - latest->enabled, details->running, details->enabled);
    latest->enabled = enabled;
}

static void add_branches(struct reader *reader, struct task *task, struct bytes recorded,
                         struct branch *branches, struct event_details *details) {
    bool unmapped = false;
    details->branches = branches;
    for (uint64_t entry[BRANCH_WORDS];
         details->branch_count < MOST_BRANCHES && TAKE(&recorded, entry);)
        branches[details->branch_count++] =
            (struct branch){task_location(reader->tasks, task, entry[0], &unmapped),
                            task_location(reader->tasks, task, entry[1], &unmapped), entry[0],
                            entry[1], branch_flags(entry[2])};
}

static void hand_over(struct reader *reader, const struct perf_event *sampled,
                      const struct perf_sample *sample, uint16_t misc) {
    struct task *task = tasks_find(reader->tasks, sample->pid, sample->tid);
    struct event event = {
        .time = sample->time,
        .address = sample->address,
        .thread = task_thread(reader->tasks, task),
        .callers = callers_of(reader, task, sample),
        .weight = is_primary(reader, sampled) ? (uint32_t)MIN(sample->period, UINT32_MAX) : 0,
        .cpu = sample->cpu,
        .origin = ORIGIN_EVENT};
    struct event_details details = {
        .name = sampled->name,
        .command = event.thread->name,
        .ip = sample->ip,
        .period = sample->period,
        .data_source = sample->data_source,
        .physical_address = sample->physical_address,
        .latency = (uint32_t)MIN(sample->latency, UINT32_MAX),
        .in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
        .exact = (misc & PERF_RECORD_MISC_EXACT_IP) || sampled->attributes.precise_ip > 1};
    event.location = task_location(reader->tasks, task, sample->ip, &details.unmapped);
    event.details = &details;
    struct branch branches[MOST_BRANCHES];
    struct reading readings[MOST_READINGS];
    add_branches(reader, task, sample->branches, branches, &details);
    add_readings(reader, sample, readings, &details);
    if (details.reading_count)
        discount_other_cpus(reader, sampled, sample, &details);
    if (is_memory_sample(&sampled->attributes, sample->data_source))
        describe_access(&event, &details);
    if (event.address)
        event.object =
            task_object(reader->tasks, task, event.address, details.in_kernel, &details.unmapped);
    reader->sink.take(reader->sink.context, &event);
}

static void take_sample(struct reader *reader, const struct perf_record *record) {
    const struct perf_event *sampled = perf_header_event_of(&reader->header, record);
    struct perf_sample sample;
    if (sampled && perf_sample_parse(&sampled->attributes, record->content, &sample))
        hand_over(reader, sampled, &sample, record->header.misc);
    else
        reader->malformed++;
}

static void take_spe_sample(struct reader *reader, const struct perf_record *record) {
    /* Under the name that perf gives them. */
    static const struct perf_event memory = {
        {.type = PERF_TYPE_MAX, .sample_type = PERF_SAMPLE_DATA_SRC}, "memory", "", 1};
    struct perf_sample sample = spe_trace_sample(reader->spe, record);
    hand_over(reader, &memory, &sample,
              PERF_RECORD_MISC_EXACT_IP |
                  (is_kernel_address(sample.ip) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER));
}

static void take_record(void *context, const struct perf_record *record) {
    struct reader *reader = context;
    uint32_t type = record->header.type;
    if (type == PERF_RECORD_SAMPLE || type == RECORD_OF_SPE_SAMPLE) {
        (type == PERF_RECORD_SAMPLE ? take_sample : take_spe_sample)(reader, record);
        return;
    }
    *(type == PERF_RECORD_LOST ? &reader->lost_records : &reader->lost_samples) +=
        perf_record_lost(type, record->content);
    reader->profile->throttlings += type == PERF_RECORD_THROTTLE;
    tasks_update(reader->tasks, record);
    spe_trace_follow(reader->spe, record);
}

static uint64_t queue_record(void *context, const struct perf_record *record) {
    struct reader *reader = context;
    if (record->header.type >= TOOL_RECORD_ATTRIBUTES) {
        perf_header_add(&reader->header, record);
        return 0;
    }
    const struct perf_event *event = perf_header_event_of(&reader->header, record);
    uint64_t time = event ? perf_record_field(&event->attributes, record->header.type,
                                              record->content, PERF_SAMPLE_TIME)
                          : 0;
    if (!time || time == UINT64_MAX) {
        take_record(reader, record);
        return 0;
    }
    order_add(reader->order, time, record);
    return time;
}

static void read_records(struct reader *reader, struct perf_file *file) {
    reader->order = order_new(take_record, reader);
    uint64_t latest = 0;
    for (struct perf_record record; perf_file_next(file, &record);) {
        /* One file's rounds say nothing of the others. And SPE keeps its records back until it
         * stops, which can be any number of rounds later. */
        if (record.header.type == TOOL_RECORD_FINISHED_ROUND && !reader->profile->in_parts &&
            !spe_trace_is_present(reader->spe)) {
            order_end_round(reader->order);
            continue;
        }
        uint64_t time = queue_record(reader, &record);
        latest = MAX(latest, time);
        spe_trace_read(reader->spe, &record, file, reader->order, latest);
    }
    if (reader->profile->in_parts)
        parts_read(reader->profile, queue_record, reader);
    order_finish(reader->order);
}

static void describe_source(struct profile *profile, const GPtrArray *events) {
    GString *names = g_string_new("");
    EACH_POINTER (struct perf_event, event, events) {
        const struct perf_event_attr *attributes = &event->attributes;
        if (!attributes->sample_period ||
            (attributes->type == PERF_TYPE_SOFTWARE && attributes->config == PERF_COUNT_SW_DUMMY))
            continue;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", event->name);
    }
    profile->event_names = g_string_chunk_insert(profile->strings, names->str);
    g_string_free(names, TRUE);
}

static bool read_all(struct reader *reader, int descriptor, GError **error) {
    struct profile *profile = reader->profile;
    uint64_t size;
    if (!perf_header_read(&reader->header, descriptor, &size, error))
        return false;
    struct perf_file *file = perf_file_new(descriptor, size);
    read_records(reader, file);
    if (perf_file_damage(file))
        g_ptr_array_add(profile->damage, g_strdup(perf_file_damage(file)));
    perf_file_free(file);
    if (reader->malformed)
        g_ptr_array_add(profile->damage,
                        g_strdup_printf("%lu of its samples are malformed", reader->malformed));
    /* Newer versions of perf state the same losses in both ways. */
    profile->lost_samples = MAX(reader->lost_records, reader->lost_samples);
    describe_source(profile, reader->header.events);
    return reader->header.events->len || FAIL(error, "%s describes no events", profile->path);
}

bool perf_data_read(struct profile *profile, int descriptor, struct sink sink, GError **error) {
    g_autoptr(GHashTable) totals = g_hash_table_new_full(hash_total, same_total, g_free, NULL);
    g_autoptr(GHashTable) times = g_hash_table_new_full(hash_total, same_total, g_free, NULL);
    struct reader reader = {
        .profile = profile, .sink = sink, .totals = totals, .enabled_times = times};
    struct stat status;
    profile->from_perf = true;
    perf_header_init(&reader.header, profile);
    reader.tasks =
        tasks_new(&reader.header, fstat(descriptor, &status) == 0 ? modification_time(&status) : 0);
    reader.spe = spe_trace_new(&reader.header);
    bool read = read_all(&reader, descriptor, error);
    spe_trace_finish(reader.spe);
    tasks_free(reader.tasks);
    perf_header_deinit(&reader.header);
    return read;
}
