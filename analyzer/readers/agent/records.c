#include "analyzer/readers/agent/records.h"

#include "analyzer/model/each.h"
#include "analyzer/readers/agent/id_table.h"
#include "common/recording/codec.h"

#define HASH_ENTRY_SIZE 32
#define KEY(number) GSIZE_TO_POINTER(number)

/* A process numbers its own threads, modules, stacks and objects. */
struct scope {
    struct process *process;
    struct id_table threads, modules, biases, stacks, objects, counters;
    GHashTable *creators; /* ids, by thread */
    uint64_t thread_records;
    bool lacks_objects;
};

struct builder {
    struct profile *profile;
    uint64_t memory_left;
    bool full;
    struct sink sink;
    struct branch branches[MOST_BRANCHES];
    struct reading readings[MOST_READINGS];
    struct scope *scope;
    GHashTable *scopes;  /* by descriptive strings */
    guint first_process; /* those before it are of other inputs */
};

static void scope_free(gpointer data) {
    struct scope *scope = data;
    struct id_table *tables[] = {&scope->threads, &scope->modules, &scope->biases,
                                 &scope->stacks,  &scope->objects, &scope->counters};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        id_table_clear(tables[i]);
    g_hash_table_unref(scope->creators);
    g_free(scope);
}

struct builder *builder_new(struct profile *profile, struct sink sink, uint64_t memory_limit) {
    struct builder *builder = g_new0(struct builder, 1);
    builder->profile = profile;
    builder->sink = sink;
    builder->memory_left = memory_limit;
    builder->scopes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, scope_free);
    builder->first_process = profile->processes->len;

    return builder;
}

static void link_creators(gpointer key, gpointer value, gpointer unused) {
    (void)key, (void)unused;
    struct scope *scope = value;
    GHashTableIter iterator;
    gpointer thread, creator_id;
    g_hash_table_iter_init(&iterator, scope->creators);
    while (g_hash_table_iter_next(&iterator, &thread, &creator_id)) {
        const struct thread *creator = id_table_get(&scope->threads, GPOINTER_TO_SIZE(creator_id));
        ((struct thread *)thread)->creator_tid = creator ? creator->tid : 0;
    }
}

/* Notices whole frames and files that are gone, which no checksum can. */
static void check_completeness(gpointer key, gpointer value, gpointer damage) {
    (void)key;
    const struct scope *scope = value;
    const struct process *process = scope->process;
    if (process->status.state != PROCESS_RECORDING &&
        scope->thread_records < process->status.written)
        g_ptr_array_add(damage, g_strdup_printf("%lu samples of process %lu are missing",
                                                process->status.written - scope->thread_records,
                                                process->pid));
    if (scope->lacks_objects)
        g_ptr_array_add(damage, g_strdup_printf("part of the address map of process %lu is missing",
                                                process->pid));
}

void builder_finish(struct builder *builder) {
    if (!builder->profile->damage->len)
        g_hash_table_foreach(builder->scopes, check_completeness, builder->profile->damage);
    g_hash_table_foreach(builder->scopes, link_creators, NULL);
    for (guint i = builder->first_process; i < builder->profile->processes->len; i++)
        builder->profile->lost_samples +=
            ((struct process *)builder->profile->processes->pdata[i])->status.lost_samples;
    g_hash_table_unref(builder->scopes);

    g_free(builder);
}

struct scope *builder_scope(const struct builder *builder) {
    return builder->scope;
}

void builder_set_scope(struct builder *builder, struct scope *scope) {
    builder->scope = scope;
}

bool builder_is_full(const struct builder *builder) {
    return builder->full;
}

void builder_charge(struct builder *builder, uint64_t size) {
    builder->full |= size > builder->memory_left;
    builder->memory_left -= MIN(size, builder->memory_left);
}

static const char *keep_text(struct builder *builder, struct bytes text) {
    builder_charge(builder, text.size + 1);
    return profile_keep_text(builder->profile, text);
}

/* A process has several directories if its collector was restarted. */
static void enter_process(struct builder *builder, const struct process_record *record) {
    char *identity = record->start_time
                         ? g_strdup_printf("%lu %lu", record->pid, record->start_time)
                         : g_strdup_printf("unknown %u", builder->profile->space_count);
    builder->scope = g_hash_table_lookup(builder->scopes, identity);
    if (builder->scope) {
        g_free(identity);
        return;
    }
    builder_charge(builder, 2 * KIB);
    if (record->line_size == LONGEST_LINE)
        builder->profile->line_size = LONGEST_LINE;
    struct process *process = profile_add_process(
        builder->profile, (struct process){.pid = record->pid,
                                           .parent_pid = record->parent_pid,
                                           .start_time = record->start_time,
                                           .executable = keep_text(builder, record->executable),
                                           .first_name = keep_text(builder, record->first_name)});
    builder->scope = g_new(struct scope, 1);
    *builder->scope = (struct scope){process, .creators = g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(builder->scopes, identity, builder->scope);
}

/* A location in a module whose record is missing names nothing. */
static uint64_t translate(const struct scope *scope, uint64_t location) {
    if (!location_module(location))
        return location;
    uint64_t index = GPOINTER_TO_SIZE(id_table_get(&scope->modules, location_module(location)));
    return index ? location_make(index, location_address(location)) : 0;
}

static struct thread *thread_of(struct builder *builder, uint64_t id) {
    struct thread *thread = id_table_get(&builder->scope->threads, id);
    if (thread)
        return thread;
    builder_charge(builder, sizeof *thread + 2 * HASH_ENTRY_SIZE);
    thread = profile_add_thread(builder->profile,
                                (struct thread){.process = builder->scope->process, .name = ""});
    id_table_set(&builder->scope->threads, id, thread);
    return thread;
}

static void add_thread(struct builder *builder, const struct thread_record *record) {
    struct thread *thread = thread_of(builder, record->id);
    thread->tid = record->tid;
    thread->start_time = record->start_time;
    thread->end_time = MAX(thread->end_time, record->end_time);
    thread->cpu_time = MAX(thread->cpu_time, record->cpu_time);
    thread->sampled |= record->sampled != 0;
    thread->entry = translate(builder->scope, record->entry);
    thread->function = translate(builder->scope, record->function);
    thread->function_size = thread->function ? record->function_size : 0;
    thread->missed_time = MAX(thread->missed_time, record->missed_time);
    thread->function_stores = record->function_stores;
    if (record->name.size)
        thread->name = keep_text(builder, record->name);
    g_hash_table_insert(builder->scope->creators, thread, KEY(record->creator));
}

static void add_module(struct builder *builder, const struct module_record *record) {

    g_autofree char *build_id = hexadecimal(record->build_id);
    guint known = builder->profile->modules->len;
    struct module module = {.path = profile_keep_text(builder->profile, record->path),
                            .build_id = profile_keep_text(builder->profile, bytes_of(build_id)),
                            .file_size = record->file_size,
                            .modified = record->modified};
    guint index = profile_add_module(builder->profile, module);
    builder_charge(builder, 2 * HASH_ENTRY_SIZE +
                                (index && index < known
                                     ? 0
                                     : sizeof module + 2 * (record->path.size + strlen(build_id))));
    id_table_set(&builder->scope->modules, record->id, KEY(index));
    id_table_set(&builder->scope->biases, record->id, KEY(record->bias));
}

static void add_stack(struct builder *builder, const struct stack_record *record) {
    uint64_t frames[STACK_MAX_FRAMES];
    unsigned depth = (unsigned)MIN(record->frames.size / sizeof *frames, STACK_MAX_FRAMES);
    for (unsigned i = 0; i < depth; i++) {
        memcpy(&frames[i], (const char *)record->frames.data + i * sizeof *frames, sizeof *frames);
        frames[i] = translate(builder->scope, frames[i]);
    }
    builder_charge(builder, record->frames.size + 3 * HASH_ENTRY_SIZE);
    if (depth && record->id)
        id_table_set(&builder->scope->stacks, record->id,
                     profile_intern_stack(builder->profile, frames, depth));
}

static void add_object(struct builder *builder, const struct object_record *record) {
    struct scope *scope = builder->scope;
    struct object object = {.start = record->start, .size = record->size};
    if (record->kind == OBJECT_MODULE) {
        uint64_t bias = GPOINTER_TO_SIZE(id_table_get(&scope->biases, record->owner));
        object.location = translate(scope, location_make(record->owner, record->start - bias));
    } else if (record->kind == OBJECT_HEAP) {
        object.aligned = record->aligned;
        object.allocation = id_table_get(&scope->stacks, record->owner);
    } else if (record->kind == OBJECT_STACK) {
        object.location = translate(scope, record->location);
        object.frame_pointer = record->frame_pointer;
        object.thread = record->owner ? thread_of(builder, record->owner) : NULL;
    } else if (record->kind != OBJECT_SHARED) {
        return;
    }
    builder_charge(builder, sizeof object + 2 * HASH_ENTRY_SIZE);
    const struct object *kept;
    if (record->kind == OBJECT_SHARED) {
        kept =
            profile_add_shared_object(builder->profile, record, keep_text(builder, record->path));
    } else {
        object.kind = (enum object_kind)record->kind;
        kept = g_memdup2(&object, sizeof object);
        g_ptr_array_add(builder->profile->objects, (gpointer)kept);
    }
    if (record->id)
        id_table_set(&scope->objects, record->id, kept);
}

static void add_busy_site(struct builder *builder, const struct busy_site_record *record) {
    const struct stack *stack = id_table_get(&builder->scope->stacks, record->stack);
    struct busy_site site = {.size = record->size};
    builder_charge(builder, sizeof site + 8 * HASH_ENTRY_SIZE);
    if (stack) {
        site.stack = profile_intern_stack(builder->profile, stack->frames,
                                          MIN(stack->depth, BUSY_SITE_FRAMES));
        site.first_frame = profile_intern_stack(builder->profile, stack->frames, 1);
    }
    g_array_append_val(builder->scope->process->busy_sites, site);
}

static uint64_t address_of(const struct scope *scope, uint64_t location) {
    return location_address(location) +
           GPOINTER_TO_SIZE(id_table_get(&scope->biases, location_module(location)));
}

static const char *event_name(const struct sample_record *record) {
    static const char *const names[ORIGIN_END] = {
        [ORIGIN_CLOCK] = "task-clock",     [ORIGIN_WATCH] = "watchpoint",
        [ORIGIN_PROBE] = "breakpoint",     [ORIGIN_MEMORY] = "mem-loads",
        [ORIGIN_EVENT] = "branch-records", [ORIGIN_TOTALS] = "totals"};
    return memory_direction(record->data_source) == ACCESS_WRITE ? "mem-stores"
                                                                 : names[record->origin];
}

static void add_counter(struct builder *builder, const struct counter_record *record) {
    struct counter counter = {keep_text(builder, record->name), keep_text(builder, record->unit),
                              0};
    memcpy(&counter.scale, &record->scale, sizeof counter.scale);
    builder_charge(builder, 4 * HASH_ENTRY_SIZE);
    id_table_set(&builder->scope->counters, record->id,
                 profile_intern_counter(builder->profile, counter));
}

static void add_lists(struct builder *builder, const struct sample_record *record,
                      struct event_details *details) {
    const struct scope *scope = builder->scope;
    struct bytes branches = record->branches, counters = record->counters;
    details->branches = builder->branches;
    details->readings = builder->readings;
    for (uint64_t entry[BRANCH_WORDS];
         details->branch_count < MOST_BRANCHES && TAKE(&branches, entry);)
        builder->branches[details->branch_count++] = (struct branch){
            translate(scope, entry[0]), translate(scope, entry[1]), address_of(scope, entry[0]),
            address_of(scope, entry[1]), branch_flags(entry[2])};
    if (!TAKE(&counters, details->enabled) || !TAKE(&counters, details->running))
        return;
    for (uint64_t pair[2]; details->reading_count < MOST_READINGS && TAKE(&counters, pair);) {
        const struct counter *counter = id_table_get(&scope->counters, pair[0]);
        if (counter)
            builder->readings[details->reading_count++] = (struct reading){counter, pair[1]};
    }
}

static void add_sample(struct builder *builder, uint64_t thread_id,
                       const struct sample_record *record) {
    struct scope *scope = builder->scope;
    if (record->origin >= ORIGIN_END)
        return;
    struct thread *thread = thread_of(builder, thread_id);
    thread->sampled = true;
    struct event_details details = {.name = event_name(record),
                                    .command = thread->name,
                                    .ip = address_of(scope, record->location),
                                    .period = record->weight,
                                    .data_source = record->data_source,
                                    .join = translate(scope, record->join),
                                    .route = translate(scope, record->route),
                                    .latency = (uint32_t)MIN(record->latency, UINT32_MAX),
                                    .exact = record->origin == ORIGIN_MEMORY};
    struct event event = {
        .time = record->time,
        .location = translate(scope, record->location),
        .thread = thread,
        .callers = id_table_get(&scope->stacks, record->callers),
        .details = &details,
        .weight = record->origin == ORIGIN_CLOCK ? (uint32_t)MIN(record->weight, UINT32_MAX) : 0,
        .ran = (uint32_t)MIN(record->ran, UINT32_MAX),
        .waited = record->waited,
        .cpu = (uint16_t)record->cpu,
        .origin = (uint8_t)record->origin,
        .flags = record->flags & ACCESS_UNDECODED ? 0 : (uint16_t)record->flags,
        .undecoded = record->flags & ACCESS_UNDECODED};
    if (event.flags) {
        event.instruction = translate(scope, record->instruction);
        event.address = record->address;
        event.size = (uint16_t)CLAMP(record->size, record->origin != ORIGIN_MEMORY, UINT16_MAX);
        event.object = id_table_get(&scope->objects, record->object);
        scope->lacks_objects |= record->object && !event.object;

        event.stack_offset = (uint32_t)record->stack_offset;
        event.word = (int16_t)(record->word ? record->word - record->address : 0);
    }

    add_lists(builder, record, &details);
    builder->sink.take(builder->sink.context, &event);
}

static void add_watch(struct builder *builder, uint64_t thread_id,
                      const struct watch_record *record) {
    const struct thread *thread = thread_of(builder, thread_id);
    const struct object *object = id_table_get(&builder->scope->objects, record->object);
    struct watch watch = {.thread = thread,
                          .line = place_of(thread, object, record->line - record->line % LINE_SIZE),
                          .round = record->round,
                          .time = record->time,
                          .duration = record->duration,
                          .hit_limit = (uint32_t)CLAMP(record->hit_limit, 1, UINT16_MAX),
                          .words = (word_set)record->words,
                          .ran = record->ran,
                          .queued = record->queued,
                          .blocked = record->blocked,
                          .trap_time = (uint32_t)MIN(record->trap_time, UINT32_MAX),
                          .stride = (uint32_t)MIN(record->stride, UINT16_MAX),
                          .pinned_cpu = (uint16_t)record->pinned_cpu,
                          .ready = record->ready,
                          .short_of_cpus = record->short_of_cpus};
    builder_charge(builder, sizeof watch);
    g_array_append_val(builder->profile->watches, watch);
}

static void add_to_process(struct builder *builder, uint64_t thread, const struct record *record) {
    if (record->type == RECORD_PROCESS)
        enter_process(builder, &record->process);
    else if (!builder->scope)
        enter_process(builder, &(struct process_record){0});
    struct process *process = builder->scope->process;
    builder->scope->thread_records += thread != 0;
    switch (record->type) {
    case RECORD_STATUS:
        if (record->status.time >= process->status.time) {
            uint64_t trap_time = MAX(record->status.trap_time, process->status.trap_time);
            process->status = record->status;
            process->status.trap_time = trap_time;
        }
        break;
    case RECORD_THREAD:
        add_thread(builder, &record->thread);
        break;
    case RECORD_MODULE:
        add_module(builder, &record->module);
        break;
    case RECORD_STACK:
        add_stack(builder, &record->stack);
        break;
    case RECORD_OBJECT:
        add_object(builder, &record->object);
        break;
    case RECORD_BUSY_SITE:
        add_busy_site(builder, &record->busy_site);
        break;
    case RECORD_SAMPLE:
        add_sample(builder, thread, &record->sample);
        break;
    case RECORD_COUNTER:
        add_counter(builder, &record->counter);
        break;
    case RECORD_WATCH:
        add_watch(builder, thread, &record->watch);
        break;
    default:
        break;
    }
}

bool builder_add(void *context, uint64_t thread, const struct record *record) {
    struct builder *builder = context;
    struct profile *profile = builder->profile;
    builder_charge(builder, 8); /* so that records which add nothing cannot go on for ever */
    if (record->type == RECORD_MANIFEST) {
        profile->program = keep_text(builder, record->manifest.program);
        profile->wall_time = record->manifest.wall_time;
        profile->machine = record->manifest.machine;
        profile->boot = record->manifest.boot;
    } else if (record->type == RECORD_COSTS) {
        if (!profile->costs.handover)
            profile->costs = record->costs;
    } else if (record->type == RECORD_SOURCE) {
        /* Any process's hardware samples are the recording's. */
        if (record->source.source < SOURCE_END &&
            (!profile->source_reason || record->source.source > profile->source)) {
            profile->source = MAX((enum source)record->source.source, SOURCE_CLOCK);
            profile->source_reason = keep_text(builder, record->source.reason);
        }
    } else if (record->type == RECORD_CPU) {
        profile_add_cpu(profile, &record->cpu);
    } else if (record->type == RECORD_PROBLEM) {
        if (record->problem.problem == PROBLEM_HARDWARE_REFUSED || /* the last has the most */
            (record->problem.problem < PROBLEM_END && !profile->problems[record->problem.problem]))
            profile->problems[record->problem.problem] =
                keep_text(builder, record->problem.explanation);
    } else {
        add_to_process(builder, thread, record);
    }
    return !builder->full;
}
