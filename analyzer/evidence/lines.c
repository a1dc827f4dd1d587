#include "analyzer/evidence/lines.h"

#include "analyzer/evidence/probes.h"
#include "analyzer/evidence/trap_samples.h"
#include "analyzer/model/each.h"
#include "analyzer/naming/shape.h"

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
static void add_touches(struct lines *lines, struct touch touch, uint64_t size) {
    const struct event *event = touch.event, *source = touch.source;
    struct place start = place_of(event->thread, source->object, source->address);
    uint64_t offset = start.offset % lines->line_size;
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
        line->hit |= is_hit(event);
        line->timed |= event->origin == ORIGIN_CLOCK;
        line->shared |=
            line->touches->len &&
            g_array_index(line->touches, struct touch, 0).event->thread != event->thread;
        g_array_append_val(line->touches, touch);
    }
}

/* An access that straddles two lines waits for the one that is shared. */
static void reweigh_straddlers(const struct lines *lines, struct line *line) {
    EACH_ELEMENT (struct touch, touch, line->touches) {
        if (touch->weight >= (float)touch->event->weight)
            continue;
        bool is_second = touch->address != touch->source->address;
        const struct line *other = g_hash_table_lookup(
            lines->by_place,
            &(struct place){line->place.space,
                            line->place.offset + (is_second ? -line->size : line->size)});
        if (other && other->shared != line->shared)
            touch->weight = line->shared ? (float)touch->event->weight : 0;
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
    bool in_lock_routine = module && module->runtime && (source->flags & ACCESS_NEAR_ATOMIC);
    return (uint16_t)((source->flags & ~(ACCESS_CANDIDATE | ACCESS_IN_LOCK_ROUTINE)) |
                      (event->flags & ACCESS_CANDIDATE) |
                      (in_lock_routine ? ACCESS_IN_LOCK_ROUTINE : 0));
}

/* The lines that watchpoints reached. */
static GHashTable *find_watched(const struct lines *lines, const struct profile *profile) {
    GHashTable *watched = g_hash_table_new_full(hash_line, same_line, g_free, NULL);
    EACH_ELEMENT (struct event, event, profile->events) {
        struct place place =
            event->origin == ORIGIN_WATCH ? line_of(event, lines->line_size) : (struct place){0};
        if (place.space && !g_hash_table_contains(watched, &place))
            g_hash_table_add(watched, g_memdup2(&place, sizeof place));
    }
    return watched;
}

/* The event that gives an event's address. A sample whose line was never reached goes to one that
 * breakpoints caught the same instruction at. */
static const struct event *source_of(const struct lines *lines, struct probes *probes,
                                     GHashTable *watched, const struct event *event) {
    if (event->origin != ORIGIN_CLOCK)
        return event->origin == ORIGIN_WATCH && (event->flags & ACCESS_IMPRECISE)
                   ? probes_refine_hit(probes, event)
                   : event;
    if (!event->address)
        return probes_lend_address(probes, event);
    struct place place = line_of(event, lines->line_size);
    const struct event *lender =
        !probes_watches(probes)->len || g_hash_table_contains(watched, &place)
            ? event
            : probes_lend_address(probes, event);
    return probes_is_hit(probes, lender) ? lender : event;
}

/* Samples that borrow one hit's address count once, since they say no more about its line. */
static void total_line(struct line *line, GHashTable *lenders) {
    const struct thread *first = NULL;
    bool several = false;
    EACH_ELEMENT (struct touch, touch, line->touches) {
        if (touch->weight <= 0)
            continue;
        first = first ? first : touch->event->thread;
        several |= touch->event->thread != first;
        line->samples +=
            touch->source == touch->event || g_hash_table_add(lenders, (gpointer)touch->source);
        line->time += touch->weight;
    }
    line->warmth = warmth_of(line->samples, several);
}

static struct touch touch_of(struct sites *sites, const struct event *event,
                             const struct event *source, uint8_t company) {
    struct site *site = site_of(sites, event->instruction, source->object);
    bool in_shared_memory = source->object && source->object->kind == OBJECT_SHARED;
    site->confirmed |= event->origin != ORIGIN_CLOCK;
    return (struct touch){
        .event = event,
        .source = source,
        .site = site,
        .weight = (float)event->weight,
        .flags = event->flags,
        .concurrent = company & COMPANY_CONCURRENT,
        .alone = !(company & (in_shared_memory ? COMPANY_ON_MACHINE : COMPANY_IN_PROCESS))};
}

struct lines lines_collect(const struct profile *profile, struct namer *namer,
                           const struct threads *threads, struct sites *sites, uint64_t line_size) {
    struct lines lines = {g_ptr_array_new_with_free_func(line_free),
                          g_hash_table_new(hash_line, same_line), line_size,
                          NEW_ARRAY(struct touch)};
    struct probes *probes = probes_new(profile);
    g_autoptr(GHashTable) watched = find_watched(&lines, profile);
    g_autoptr(GHashTable) lenders = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->events->len; i++) {
        const struct event *event = &g_array_index(profile->events, struct event, i);
        if (!event->flags || (event->flags & ACCESS_CONSTANT) ||
            (event->origin == ORIGIN_PROBE && !probes_is_hit(probes, event)))
            continue;
        const struct event *source = source_of(&lines, probes, watched, event);
        struct touch touch = touch_of(sites, event, source, threads->company[i]);
        if (!source->address) {
            g_array_append_vals(lines.unplaced, &touch, event->weight > 0);
            continue;
        }
        struct event shaped = event_with_shape(namer, source);
        touch.flags = flags_of(profile, event, &shaped);
        add_touches(&lines, touch, MIN(shaped.size, LINE_SIZE));
    }
    EACH_ELEMENT (struct watch, watch, profile->watches)
        add_watch(&lines, watch);
    EACH_ELEMENT (struct watch, watch, probes_watches(probes))
        add_watch(&lines, watch);
    EACH_POINTER (struct line, line, lines.all) {
        reweigh_straddlers(&lines, line);
        if (line->watches) {
            watches_sort(line->watches);
            trap_samples_discard(line);
        }
        total_line(line, lenders);
    }
    probes_free(probes);
    return lines;
}

void lines_clear(struct lines *lines) {
    g_hash_table_unref(lines->by_place);
    g_ptr_array_unref(lines->all);
    g_array_unref(lines->unplaced);
}
