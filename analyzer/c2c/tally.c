#include "analyzer/c2c/tally.h"

#define BLOCK_SIZE MIB
/* This many samples take the room of some twenty rows, which is more than most lines have. */
#define MOST_WAITING 256
#define NOWHERE UINT32_MAX

static guint hash_line(gconstpointer key) {
    const struct line_entry *entry = key;
    return (guint)hash_combine(entry->space, entry->offset);
}

static gboolean same_line(gconstpointer first, gconstpointer second) {
    const struct line_entry *a = first, *b = second;
    return a->space == b->space && a->offset == b->offset && a->in_kernel == b->in_kernel;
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
        .counted = g_ptr_array_new(),
        .backlog = backlog_new(profile, options.line_size),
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
    g_ptr_array_unref(tally->counted);
    backlog_free(tally->backlog);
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

static struct line_entry *entry_for(struct c2c_tally *tally, const struct event *event) {
    struct place place = line_of(event, tally->options.line_size);
    struct line_entry key = {.offset = place.offset,
                             .space = place.space,
                             .first_thread = event->thread->index,
                             .where = NOWHERE,
                             .in_kernel = event->details->in_kernel},
                      *entry = g_hash_table_lookup(tally->lines_by_place, &key);
    if (!entry) {
        entry = memcpy(allocate(tally, sizeof key), &key, sizeof key);
        g_hash_table_add(tally->lines_by_place, entry);
        g_ptr_array_add(tally->lines, entry);
    }
    return entry;
}

static struct c2c_line *counted_line(const struct c2c_tally *tally,
                                     const struct line_entry *entry) {
    return entry->waiting || entry->where == NOWHERE ? NULL : tally->counted->pdata[entry->where];
}

static struct c2c_row *row_for(struct c2c_tally *tally, struct c2c_line *line,
                               const struct c2c_sample *sample) {
    const struct event *event = &sample->event;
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
                                .ip = sample->ip + (instruction - event->location)};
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

static void count_in_rows(struct c2c_tally *tally, struct c2c_line *line,
                          const struct c2c_sample *sample) {
    struct c2c_row *row = row_for(tally, line, sample);
    struct user *user = user_for(tally, row, &sample->event);
    add_share(&line->tally, sample->share);
    add_share(&row->tally, sample->share);
    user->samples++;
    user->stores += (sample->share.counts & IN(STORES)) != 0;
    note_load(row, user, sample->share.counts, sample->latency);
    if (sample->physical_address) {
        note_physical(tally->profile, &line->physical, sample->physical_address);
        note_physical(tally->profile, &row->physical, sample->physical_address);
    }
    if (tally->options.callers && sample->event.callers)
        note_callers(tally, row, sample->event.callers);
}

/* The indices of a line's samples in the backlog, oldest first. */
static void list_waiting(const struct c2c_tally *tally, const struct line_entry *entry,
                         uint32_t indices[MOST_WAITING]) {
    uint32_t index = entry->where;
    for (unsigned i = entry->waiting; i-- > 0; index = backlog_previous(tally->backlog, index))
        indices[i] = index;
}

struct tally c2c_line_tally(const struct c2c_tally *tally, const struct line_entry *entry) {
    if (!entry->waiting)
        return counted_line(tally, entry)->tally;
    struct tally sum = {0};
    uint32_t indices[MOST_WAITING];
    list_waiting(tally, entry, indices);
    for (unsigned i = 0; i < entry->waiting; i++)
        add_share(&sum, backlog_share(tally->backlog, indices[i]));
    return sum;
}

/* Processes may map a line at different addresses. This is the first sample's. */
uint64_t c2c_line_address(const struct c2c_tally *tally, const struct line_entry *entry) {
    if (!entry->waiting)
        return counted_line(tally, entry)->address;
    uint32_t indices[MOST_WAITING];
    list_waiting(tally, entry, indices);
    uint64_t address = backlog_sample(tally->backlog, indices[0], entry->offset).event.address;
    return address - address % tally->options.line_size;
}

const struct c2c_line *c2c_line_of(struct c2c_tally *tally, struct line_entry *entry) {
    if (!entry->waiting)
        return counted_line(tally, entry);
    struct c2c_line *line = allocate(tally, sizeof *line);
    *line = (struct c2c_line){.place = {entry->space, entry->offset},
                              .in_kernel = entry->in_kernel,
                              .address = c2c_line_address(tally, entry)};
    uint32_t indices[MOST_WAITING];
    list_waiting(tally, entry, indices);
    for (unsigned i = 0; i < entry->waiting; i++) {
        struct c2c_sample sample = backlog_sample(tally->backlog, indices[i], entry->offset);
        count_in_rows(tally, line, &sample);
    }
    entry->waiting = 0;
    entry->where = tally->counted->len;
    g_ptr_array_add(tally->counted, line);
    return line;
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
    tally->has_latency |= details->latency != 0;
    tally->has_physical |= details->physical_address != 0;
    struct line_entry *entry = entry_for(tally, event);
    entry->several_threads |= entry->first_thread != event->thread->index;
    entry->snooped |= (share.counts & (ANY_HITM | ANY_PEER)) != 0;
    struct c2c_sample sample = {*event, share, details->latency, details->ip,
                                details->physical_address};
    sample.event.details = NULL;
    struct c2c_line *line = counted_line(tally, entry);
    if (line) {
        count_in_rows(tally, line, &sample);
        return;
    }
    entry->where = backlog_add(tally->backlog, &sample, entry->where);
    if (++entry->waiting == MOST_WAITING)
        c2c_line_of(tally, entry);
}
