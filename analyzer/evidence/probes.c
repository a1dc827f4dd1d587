#include "analyzer/evidence/probes.h"

#include "analyzer/model/each.h"

#define NEAREST_PROBES 12
#define MOST_PROBES_IN_ROUND 600

struct probes {
    GHashTable *series, *hits;
    GArray *watches;
};

/* The breakpoint hits of one instruction in one thread, or in all of a process's. */
struct series {
    const void *owner;
    uint64_t instruction;
    GPtrArray *hits;
    guint passed, turn;
    guint common; /* hits at an address that another thread was hit at too */
};

static guint hash_series(gconstpointer key) {
    const struct series *series = key;
    return (guint)hash_combine((uintptr_t)series->owner, series->instruction);
}

static gboolean same_series(gconstpointer first, gconstpointer second) {
    const struct series *a = first, *b = second;
    return a->owner == b->owner && a->instruction == b->instruction;
}

static void series_free(gpointer data) {
    g_ptr_array_unref(((struct series *)data)->hits);
    g_free(data);
}

static struct series *series_of(GHashTable *table, const void *owner, const struct event *event) {
    return g_hash_table_lookup(table,
                               &(struct series){.owner = owner, .instruction = event->instruction});
}

static struct series *add_hit(GHashTable *table, const void *owner, const struct event *hit) {
    struct series *series = series_of(table, owner, hit);
    if (!series) {
        series = g_new(struct series, 1);
        *series = (struct series){
            .owner = owner, .instruction = hit->instruction, .hits = g_ptr_array_new()};
        g_hash_table_add(table, series);
    }
    g_ptr_array_add(series->hits, (gpointer)hit);
    return series;
}

static GHashTable *index_series(const struct profile *profile) {
    GHashTable *table = g_hash_table_new_full(hash_series, same_series, series_free, NULL);
    g_autoptr(GHashTable) first_threads = g_hash_table_new(NULL, NULL);
    EACH_ELEMENT (struct event, event, profile->events) {
        if (event->origin != ORIGIN_PROBE || !event->address)
            continue;
        add_hit(table, event->thread, event);
        struct series *all = add_hit(table, event->thread->process, event);
        gpointer key = GSIZE_TO_POINTER(hash_combine((uintptr_t)all, event->address));
        const struct thread *first = g_hash_table_lookup(first_threads, key);
        all->common += first && first != event->thread;
        if (!first)
            g_hash_table_insert(first_threads, key, (gpointer)event->thread);
    }
    return table;
}

/* The index of the first of the hits nearest to `time`, which only grows from call to call. */
static guint nearest_hits(struct series *series, uint64_t time) {
    GPtrArray *hits = series->hits;
    while (series->passed < hits->len && ((struct event *)hits->pdata[series->passed])->time < time)
        series->passed++;
    return series->passed - MIN(series->passed, NEAREST_PROBES);
}

const struct event *probes_lend_address(struct probes *probes, const struct event *sample) {
    struct series *series = series_of(probes->series, sample->thread, sample);
    /* A thread that was never probed is taken to do what the others have in common. */
    if (!series && (!(series = series_of(probes->series, sample->thread->process, sample)) ||
                    series->common * 2 < series->hits->len))
        return sample;
    guint first = nearest_hits(series, sample->time);
    return series->hits
        ->pdata[first + series->turn++ % MIN(NEAREST_PROBES, series->hits->len - first)];
}

const struct event *probes_refine_hit(struct probes *probes, const struct event *hit) {
    struct series *series = series_of(probes->series, hit->thread, hit);
    if (!series)
        return hit;
    const struct event *found = NULL;
    guint first = nearest_hits(series, hit->time);
    for (guint i = first; i < MIN(first + 4 * NEAREST_PROBES, series->hits->len); i++) {
        const struct event *probe = series->hits->pdata[i];
        if (probe->address - hit->address >= WORD_SIZE)
            continue;
        if (found && found->address != probe->address)
            return hit;
        found = probe;
    }
    return found ? found : hit;
}

/* Only a thread that stays at one address has bytes of its own. One that moves along may be handing
 * them to the other, which a watchpoint would see but a breakpoint does not. */
static bool stays(const GPtrArray *hits, const struct event *hit, unsigned limit) {
    unsigned repeats = 0;
    EACH_POINTER (struct event, other, hits)
        repeats += other->thread == hit->thread && other->address == hit->address &&
                   other->instruction == hit->instruction;
    return repeats * 2 >= limit;
}

static void add_round(struct probes *probes, const GPtrArray *hits, struct watch round) {
    round.ran = 0; /* it is that of one thread only */
    g_autoptr(GPtrArray) staying = g_ptr_array_new();
    EACH_POINTER (struct event, hit, hits) {
        if (stays(hits, hit, round.hit_limit))
            g_ptr_array_add(staying, hit);
    }
    EACH_POINTER (struct event, hit, staying) {
        bool has_company = false, is_first = true;
        EACH_POINTER (struct event, other, staying) {
            bool same_line = line_of(other, LINE_SIZE).offset == line_of(hit, LINE_SIZE).offset;
            has_company |= same_line && other->thread != hit->thread;
            is_first &= !(same_line && other->thread == hit->thread && other < hit);
        }
        if (has_company)
            g_hash_table_add(probes->hits, hit);
        round.thread = hit->thread;
        round.line = line_of(hit, LINE_SIZE);
        round.words = UINT8_MAX;
        if (has_company && is_first)
            g_array_append_val(probes->watches, round);
    }
}

struct probes *probes_new(const struct profile *profile) {
    struct probes *probes = g_new(struct probes, 1);
    *probes = (struct probes){index_series(profile), g_hash_table_new(NULL, NULL),
                              NEW_ARRAY(struct watch)};
    guint next = 0;
    const struct event *events = (const struct event *)(void *)profile->events->data;
    EACH_ELEMENT (struct watch, round, profile->watches) {
        if (round->words || round->stride)
            continue;
        g_autoptr(GPtrArray) hits = g_ptr_array_new();
        while (next < profile->events->len && events[next].time < round->time)
            next++;
        for (guint i = next;
             i < profile->events->len && events[i].time - round->time <= round->duration &&
             i - next < 64 * MOST_PROBES_IN_ROUND;
             i++) {
            if (events[i].origin == ORIGIN_PROBE && events[i].address &&
                events[i].thread->process == round->thread->process &&
                hits->len < MOST_PROBES_IN_ROUND)
                g_ptr_array_add(hits, (gpointer)&events[i]);
        }
        add_round(probes, hits, *round);
    }
    return probes;
}

void probes_free(struct probes *probes) {
    g_hash_table_unref(probes->series);
    g_hash_table_unref(probes->hits);
    g_array_unref(probes->watches);
    g_free(probes);
}

const GArray *probes_watches(const struct probes *probes) {
    return probes->watches;
}

bool probes_is_hit(const struct probes *probes, const struct event *event) {
    return g_hash_table_contains(probes->hits, event);
}
