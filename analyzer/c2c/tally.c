#include "analyzer/c2c/tally.h"

#define BLOCK_SIZE MIB

static guint hash_line(gconstpointer key) {
    const struct c2c_line *line = key;
    return (guint)hash_combine(line->place.space, line->place.offset);
}

static gboolean same_line(gconstpointer first, gconstpointer second) {
    const struct c2c_line *a = first, *b = second;
    return a->place.space == b->place.space && a->place.offset == b->place.offset &&
           a->in_kernel == b->in_kernel;
}

static guint hash_row(gconstpointer data) {
    const struct c2c_row_key *key = data;
    return (guint)hash_combine(hash_combine((uintptr_t)key->line + key->offset, key->code),
                               key->task);
}

static gboolean same_row(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(struct c2c_row_key)) == 0;
}

/* Freeing millions of rows one by one would take a fifth of the time. */
static void *allocate(struct c2c_tally *tally, size_t size) {
    if (size > tally->block_left)
        g_ptr_array_add(tally->blocks, g_malloc(tally->block_left = MAX(size, BLOCK_SIZE)));
    tally->block_left -= size;
    return (char *)tally->blocks->pdata[tally->blocks->len - 1] + tally->block_left;
}

struct c2c_tally *c2c_tally_new(const struct profile *profile, struct tally_options options) {
    struct c2c_tally *tally = g_new(struct c2c_tally, 1);
    *tally = (struct c2c_tally){
        profile,
        options,
        .lines = g_ptr_array_new(),
        .blocks = g_ptr_array_new_with_free_func(g_free),
        .caller_tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref),
        .lines_by_place = g_hash_table_new(hash_line, same_line),
        .rows = g_hash_table_new(hash_row, same_row)};
    return tally;
}

void c2c_tally_free(struct c2c_tally *tally) {
    g_hash_table_unref(tally->rows);
    g_hash_table_unref(tally->lines_by_place);
    g_ptr_array_unref(tally->lines);
    g_ptr_array_unref(tally->caller_tables);
    g_ptr_array_unref(tally->blocks);
    g_free(tally);
}

void tally_add(struct tally *sum, const struct tally *part) {
    for (int kind = 0; kind < COUNT_KINDS; kind++)
        sum->counts[kind] += part->counts[kind];
    sum->hits += part->hits;
    sum->cost += part->cost;
}

uint64_t tally_count(const struct tally *tally, count_set counts) {
    uint64_t sum = 0;
    for (; counts; counts &= counts - 1)
        sum += tally->counts[__builtin_ctz(counts)];
    return sum;
}

/* What one event adds. */
struct share {
    count_set counts;
    bool is_hit;
    uint64_t cost;
};

static void add_share(struct tally *tally, struct share share) {
    for (count_set counts = share.counts; counts; counts &= counts - 1)
        tally->counts[__builtin_ctz(counts)]++;
    tally->hits += share.is_hit;
    tally->cost += share.cost;
}

static struct share share_of(const struct c2c_tally *tally, const struct event *event,
                             bool has_address) {
    const struct event_details *details = event->details;
    if (event->origin == ORIGIN_MEMORY)
        return (struct share){
            data_source_classify(details->data_source, has_address, details->unmapped), false,
            tally->profile->from_perf ? data_source_cycles(details) : 0};
    if (tally->profile->from_perf)
        return (struct share){IN(RECORDS) | IN(UNPARSED), false, has_address};
    if (event->origin != ORIGIN_CLOCK)
        return (struct share){0, event->origin == ORIGIN_WATCH, 0};
    count_set counts =
        event->flags & ACCESS_WRITE  ? IN(STORES) | (has_address ? 0 : IN(STORE_NO_ADDRESS))
        : event->flags & ACCESS_READ ? IN(LOADS) | (has_address ? 0 : IN(LOAD_NO_ADDRESS))
                                     : IN(UNPARSED);
    counts |= IN(RECORDS) | (event->flags & ACCESS_ATOMIC ? IN(LOCKED) : 0);
    return (struct share){has_hardware_samples(tally->profile) ? 0 : counts, false, event->weight};
}

static struct c2c_line *line_for(struct c2c_tally *tally, const struct event *event) {
    uint64_t size = tally->options.line_size;
    struct c2c_line key, *line;
    key.place = line_of(event, size);
    key.in_kernel = event->details->in_kernel;
    if (!(line = g_hash_table_lookup(tally->lines_by_place, &key))) {
        line = allocate(tally, sizeof *line);
        *line = (struct c2c_line){.place = key.place,
                                  .in_kernel = key.in_kernel,
                                  .address = event->address - event->address % size};
        g_hash_table_add(tally->lines_by_place, line);
        g_ptr_array_add(tally->lines, line);
    }
    line->several_threads |= line->rows && line->rows->example.thread != event->thread;
    return line;
}

static struct c2c_row *row_for(struct c2c_tally *tally, struct c2c_line *line,
                               const struct event *event) {
    unsigned by = tally->options.coalescing;
    uint64_t instruction = event->instruction ? event->instruction : event->location;
    struct c2c_row_key key = {line, event->address % tally->options.line_size,
                              by & BY_CODE     ? instruction
                              : by & BY_MODULE ? location_module(instruction)
                                               : 0,
                              (by & BY_PID ? event->thread->process->pid << 32 : 0) |
                                  (by & BY_TID ? event->thread->tid : 0)};
    /* Most lines have one row, and need no look-up. */
    struct c2c_row *row = !line->rows || same_row(line->rows, &key)
                              ? line->rows
                              : g_hash_table_lookup(tally->rows, &key);
    if (!row) {
        if (line->rows)
            g_hash_table_add(tally->rows, line->rows);
        row = allocate(tally, sizeof *row);
        *row = (struct c2c_row){.key = key,
                                .next = line->rows,
                                .example = *event,
                                .ip = event->details->ip + (instruction - event->location)};
        row->example.details = NULL;
        line->rows = row;
    }
    row->example.callers = row->example.callers ? row->example.callers : event->callers;
    return row;
}

static struct user *user_for(struct c2c_tally *tally, struct c2c_row *row,
                             const struct event *event) {
    uint32_t low = 0;
    for (uint32_t high = row->user_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        struct user *user = &row->users[middle];
        if (user->cpu == event->cpu && user->thread == event->thread)
            return user;
        if (user->cpu != event->cpu ? user->cpu < event->cpu
                                    : user->thread->index < event->thread->index)
            low = middle + 1;
        else
            high = middle;
    }
    if ((row->user_count & (row->user_count - 1)) == 0) {
        struct user *users = allocate(tally, MAX(2 * row->user_count, 1) * sizeof *users);
        row->users =
            row->users ? memcpy(users, row->users, row->user_count * sizeof *users) : users;
    }
    memmove(&row->users[low + 1], &row->users[low], (row->user_count++ - low) * sizeof *row->users);
    row->users[low] = (struct user){.thread = event->thread, .cpu = event->cpu};
    return &row->users[low];
}

static void note_physical(const struct profile *profile, struct physical *physical,
                          uint64_t address) {
    uint64_t block = profile->memory_block_size ? address / profile->memory_block_size : UINT64_MAX;
    unsigned node = block < profile->memory_nodes->len
                        ? g_array_index(profile->memory_nodes, uint16_t, block)
                        : 0;
    if (!node)
        return;
    physical->nodes |= node <= 64 ? UINT64_C(1) << (node - 1) : 0;
    physical->changes += physical->latest != address;
    physical->latest = address;
}

static void note_load(struct c2c_row *row, struct user *user, count_set counts, uint32_t latency) {
    static const count_set kinds[LATENCY_KINDS] = {IN(REMOTE_HITM), IN(LOCAL_HITM), IN(REMOTE_PEER),
                                                   IN(LOCAL_PEER), IN(LOADS)};
    bool counted = false;
    for (int kind = 0; kind < LATENCY_KINDS; kind++) {
        if (!(counts & kinds[kind]))
            continue;
        if (!counted)
            row->mean_cycles[kind] += (latency - row->mean_cycles[kind]) / ++row->loads[kind];
        counted = true;
        if (kind < LATENCY_LOAD)
            user->loads[kind]++;
    }
}

static void note_callers(struct c2c_tally *tally, struct c2c_row *row,
                         const struct stack *callers) {
    if (!row->callers)
        g_ptr_array_add(tally->caller_tables, row->callers = g_hash_table_new(NULL, NULL));
    g_hash_table_insert(
        row->callers, (gpointer)callers,
        GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(row->callers, callers)) + 1));
}

void c2c_tally_add(void *context, const struct event *event) {
    struct c2c_tally *tally = context;
    const struct event_details *details = event->details;
    bool has_address = event->address && !(event->flags & ACCESS_CANDIDATE) &&
                       (event->origin != ORIGIN_EVENT || tally->profile->from_perf);
    struct share share = share_of(tally, event, has_address);
    add_share(&tally->total, share);
    tally->memory_samples += event->origin == ORIGIN_MEMORY;
    tally->has_clock |= event->origin == ORIGIN_CLOCK;
    if (!has_address || event->origin == ORIGIN_PROBE)
        return;
    struct c2c_line *line = line_for(tally, event);
    struct c2c_row *row = row_for(tally, line, event);
    struct user *user = user_for(tally, row, event);
    add_share(&line->tally, share);
    add_share(&row->tally, share);
    user->samples++;
    user->stores += (share.counts & IN(STORES)) != 0;
    note_load(row, user, share.counts, details->latency);
    tally->has_latency |= details->latency != 0;
    if (details->physical_address) {
        tally->has_physical = true;
        note_physical(tally->profile, &line->physical, details->physical_address);
        note_physical(tally->profile, &row->physical, details->physical_address);
    }
    if (tally->options.callers && event->callers)
        note_callers(tally, row, event->callers);
}
