#include "analyzer/analysis/lines.h"

#include "analyzer/model/each.h"

/* Samples this many periods apart can be of threads that ran together. */
#define COMPANY_PERIODS 4
#define NEAREST_PROBES 12

static guint hash_line(gconstpointer key) {
    const struct place *place = key;
    return (guint)hash_combine(place->space, place->offset);
}

static gboolean same_line(gconstpointer first, gconstpointer second) {
    const struct place *a = first, *b = second;
    return a->space == b->space && a->offset == b->offset;
}

static void line_free(gpointer data) {
    struct line *line = data;
    g_array_unref(line->touches);
    g_clear_pointer(&line->watches, g_array_unref);
    g_free(line);
}

/* Marks the events that have a clock sample of another thread on another CPU close by. It is enough
 * to remember the latest sample and the latest that is foreign to that one. */
static void mark_company(const GArray *events, bool backwards, bool *accompanied) {
    const struct event *recent[2] = {NULL, NULL};
    for (guint step = 0; step < events->len; step++) {
        guint index = backwards ? events->len - 1 - step : step;
        const struct event *event = &g_array_index(events, struct event, index);
        if (event->origin != ORIGIN_CLOCK)
            continue;
        for (int i = 0; i < 2 && recent[i]; i++) {
            uint64_t apart = MAX(event->time, recent[i]->time) - MIN(event->time, recent[i]->time);
            accompanied[index] |= recent[i]->cpu != event->cpu &&
                                  recent[i]->thread != event->thread &&
                                  apart <= (uint64_t)COMPANY_PERIODS * event->weight;
        }
        if (recent[0] && recent[0]->cpu != event->cpu)
            recent[1] = recent[0];
        recent[0] = event;
    }
}

/* The breakpoint hits of each instruction in each thread. */
struct probes {
    const struct thread *thread;
    uint64_t instruction;
    GPtrArray *hits;
    guint passed, turn;
};

static guint hash_probes(gconstpointer key) {
    const struct probes *probes = key;
    return (guint)hash_combine(probes->thread->index, probes->instruction);
}

static gboolean same_probes(gconstpointer first, gconstpointer second) {
    const struct probes *a = first, *b = second;
    return a->thread == b->thread && a->instruction == b->instruction;
}

static void probes_free(gpointer data) {
    g_ptr_array_unref(((struct probes *)data)->hits);
    g_free(data);
}

static struct probes *probes_of(GHashTable *table, const struct event *event) {
    return g_hash_table_lookup(
        table, &(struct probes){.thread = event->thread, .instruction = event->instruction});
}

static GHashTable *index_probes(const struct profile *profile) {
    GHashTable *table = g_hash_table_new_full(hash_probes, same_probes, probes_free, NULL);
    EACH_ELEMENT (struct event, event, profile->events) {
        if (event->origin != ORIGIN_PROBE || !event->address)
            continue;
        struct probes *probes = probes_of(table, event);
        if (!probes) {
            probes = g_new(struct probes, 1);
            *probes = (struct probes){event->thread, event->instruction, g_ptr_array_new(), 0, 0};
            g_hash_table_add(table, probes);
        }
        g_ptr_array_add(probes->hits, event);
    }
    return table;
}

/* The index of the first of the hits nearest to `time`, which only grows from call to call. */
static guint nearest_probes(struct probes *probes, uint64_t time) {
    GPtrArray *hits = probes->hits;
    while (probes->passed < hits->len && ((struct event *)hits->pdata[probes->passed])->time < time)
        probes->passed++;
    return probes->passed - MIN(probes->passed, NEAREST_PROBES);
}

/* Lends a sample the addresses that its instruction was seen to use, each in turn. */
static const struct event *lend_address(struct probes *probes, const struct event *sample) {
    guint first = nearest_probes(probes, sample->time);
    return probes->hits
        ->pdata[first + probes->turn++ % MIN(NEAREST_PROBES, probes->hits->len - first)];
}

/* Finds which bytes of its word a watchpoint hit touched, if the breakpoint hits agree on that. */
static const struct event *refine_hit(struct probes *probes, const struct event *hit) {
    const struct event *found = NULL;
    guint first = nearest_probes(probes, hit->time);
    for (guint i = first; i < MIN(first + 4 * NEAREST_PROBES, probes->hits->len); i++) {
        const struct event *probe = probes->hits->pdata[i];
        if (probe->address - hit->address >= WORD_SIZE)
            continue;
        if (found && found->address != probe->address)
            return hit;
        found = probe;
    }
    return found ? found : hit;
}

static struct line *line_at(struct lines *lines, struct place place) {
    struct line *line = g_hash_table_lookup(lines->by_place, &place);
    if (!line) {
        line = g_new(struct line, 1);
        *line = (struct line){
            .place = place, .size = lines->line_size, .touches = NEW_ARRAY(struct touch)};
        g_hash_table_insert(lines->by_place, &line->place, line);
        g_ptr_array_add(lines->all, line);
    }
    return line;
}

/* An access that straddles two lines is in both, but a watchpoint hit only in the watched one. */
static void add_touches(struct lines *lines, struct touch touch) {
    const struct event *event = touch.event, *source = touch.source;
    struct place start = place_of(event->thread, source->object, source->address);
    uint64_t offset = start.offset % lines->line_size, size = MIN(source->size, LINE_SIZE);
    uint64_t first_size = MIN(size, lines->line_size - offset);
    byte_set parts[] = {bytes_from(offset, first_size), bytes_from(0, size - first_size)};
    if (event->origin == ORIGIN_WATCH && parts[1])
        parts[event->address + (uint64_t)event->word < source->address + first_size] = 0;
    touch.weight = (float)event->weight / (parts[0] && parts[1] ? 2 : 1);
    for (unsigned i = 0; i < COUNT_OF(parts); i++) {
        if (!parts[i])
            continue;
        struct line *line = line_at(
            lines, (struct place){start.space, start.offset - offset + i * lines->line_size});
        touch.bytes = parts[i];
        touch.address = source->address + i * first_size;
        line->hit |= event->origin == ORIGIN_WATCH;
        line->shared |=
            line->touches->len &&
            g_array_index(line->touches, struct touch, 0).event->thread != event->thread;
        g_array_append_val(line->touches, touch);
    }
}

/* The agent may have watched lines of another size. */
static void add_watch(struct lines *lines, const struct watch *watch) {
    uint64_t offset = watch->line.offset % lines->line_size,
             words_per_line = lines->line_size / WORD_SIZE;
    struct watch part = *watch;
    part.line.offset -= offset;
    for (uint32_t words = (uint32_t)watch->words << offset / WORD_SIZE; words;
         words >>= words_per_line, part.line.offset += lines->line_size) {
        struct line *line = g_hash_table_lookup(lines->by_place, &part.line);
        part.words = (word_set)(words % (1U << words_per_line));
        if (!line || !part.words)
            continue;
        if (!line->watches)
            line->watches = NEW_ARRAY(struct watch);
        g_array_append_val(line->watches, part);
    }
}

static uint16_t flags_of(const struct profile *profile, const struct event *event,
                         const struct event *source) {
    const struct module *module = profile->modules->pdata[location_module(event->instruction)];
    bool in_lock_routine = module && module->runtime && (event->flags & ACCESS_NEAR_ATOMIC);
    return (uint16_t)((source->flags & ~(ACCESS_CANDIDATE | ACCESS_IN_LOCK_ROUTINE)) |
                      (event->flags & ACCESS_CANDIDATE) |
                      (in_lock_routine ? ACCESS_IN_LOCK_ROUTINE : 0));
}

struct lines lines_collect(const struct profile *profile, uint64_t line_size) {
    struct lines lines = {g_ptr_array_new_with_free_func(line_free),
                          g_hash_table_new(hash_line, same_line), line_size, 0};
    g_autoptr(GHashTable) probe_table = index_probes(profile);
    bool *accompanied = g_new0(bool, profile->events->len);
    mark_company(profile->events, false, accompanied);
    mark_company(profile->events, true, accompanied);

    for (guint i = 0; i < profile->events->len; i++) {
        const struct event *event = &g_array_index(profile->events, struct event, i),
                           *source = event;
        lines.accompanied_samples += accompanied[i];
        if (!event->flags || event->origin == ORIGIN_PROBE)
            continue;
        bool imprecise_hit = event->origin == ORIGIN_WATCH && (event->flags & ACCESS_IMPRECISE);
        struct probes *probes =
            !event->address || imprecise_hit ? probes_of(probe_table, event) : NULL;
        if (probes)
            source = imprecise_hit ? refine_hit(probes, event) : lend_address(probes, event);
        if (source->address)
            add_touches(&lines, (struct touch){.event = event,
                                               .source = source,
                                               .flags = flags_of(profile, event, source),
                                               .accompanied = accompanied[i]});
    }
    g_free(accompanied);
    EACH_ELEMENT (struct watch, watch, profile->watches)
        add_watch(&lines, watch);
    return lines;
}

void lines_clear(struct lines *lines) {
    g_hash_table_unref(lines->by_place);
    g_ptr_array_unref(lines->all);
}
