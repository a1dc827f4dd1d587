#include "analyzer/paths/paths.h"

#include "analyzer/model/each.h"
#include "analyzer/paths/inferred.h"
#include "analyzer/paths/recorded.h"

/* With fewer, the hits tell the shares better. */
#define LEAST_SAMPLES 20
#define LEAST_RECORDS 5
#define LEAST_ROUTE_HITS 3
#define MOST_RECORDS 2000
#define MOST_ARRIVALS 64
#define MOST_PATHS 16

/* The events with one instruction and one stack. */
struct arrival {
    uint64_t instruction;
    const struct stack *callers;
    double weight;
    GArray *routes;
};

static guint hash_arrival(gconstpointer key) {
    const struct arrival *arrival = key;
    return (guint)hash_combine(arrival->instruction, (uintptr_t)arrival->callers);
}

static gboolean same_arrival(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, offsetof(struct arrival, weight)) == 0;
}

static void arrival_free(gpointer arrival) {
    g_array_unref(((struct arrival *)arrival)->routes);
    g_free(arrival);
}

static void path_clear(gpointer path) {
    g_array_unref(((struct code_path *)path)->steps);
}

static struct path_step *step_from_end(const struct code_path *path, guint back) {
    return &g_array_index(path->steps, struct path_step, path->steps->len - 1 - back);
}

static bool ends_with(const struct code_path *path, const struct code_path *end) {
    for (guint back = 0; back < end->steps->len; back++) {
        if (back == path->steps->len ||
            !steps_read_alike(step_from_end(path, back), step_from_end(end, back)))
            return false;
    }
    return true;
}

static void absorb(struct code_path *path, const struct code_path *end) {
    path->share += end->share;
    path->evidence = MAX(path->evidence, end->evidence);
    for (guint back = 0; back < end->steps->len; back++) {
        struct turn *to = &step_from_end(path, back)->turn, *from = &step_from_end(end, back)->turn;
        to->cycles += from->cycles;
        to->timed += from->timed;
        to->seen = MAX(to->seen, from->seen);
        to->tried = MAX(to->tried, from->tried);
    }
}

/* Takes the turns. */
static void add_path(struct namer *namer, GArray *paths, GArray *turns, uint64_t instruction,
                     enum path_evidence evidence, double weight) {
    struct code_path added = {evidence, weight, steps_of(namer, turns, instruction)};
    g_array_unref(turns);
    EACH_ELEMENT (struct path_step, step, added.steps)
        added.evidence =
            MAX(added.evidence, step->turn.seen ? EVIDENCE_OBSERVED : EVIDENCE_INFERRED);
    EACH_ELEMENT (struct code_path, path, paths) {
        if (path->steps->len == added.steps->len && ends_with(path, &added)) {
            absorb(path, &added);
            path_clear(&added);
            return;
        }
    }
    g_array_append_val(paths, added);
}

static void count_route(GArray *routes, const struct event_details *hit) {
    EACH_ELEMENT (struct route_count, count, routes) {
        if (count->join == hit->join && count->route == hit->route) {
            count->hits++;
            return;
        }
    }
    g_array_append_vals(routes, &(struct route_count){hit->join, hit->route, 1}, 1);
}

static unsigned hits_at(const GArray *routes, uint64_t join, unsigned *route_count) {
    unsigned hits = *route_count = 0;
    EACH_ELEMENT (struct route_count, count, routes) {
        hits += count->join == join ? count->hits : 0;
        *route_count += count->join == join;
    }
    return hits;
}

/* Joins were observed one at a time, so the path can split at only one of them. */
static void add_arrival(struct namer *namer, GArray *paths, const struct arrival *arrival,
                        const GArray *seen) {
    g_autoptr(GArray) routes = NEW_ARRAY(struct route_count);
    uint64_t split = 0;
    unsigned split_hits = 0, ways;
    EACH_ELEMENT (struct route_count, count, seen) {
        unsigned hits = hits_at(seen, count->join, &ways);
        if (hits >= LEAST_ROUTE_HITS)
            g_array_append_val(routes, *count);
        if (hits >= LEAST_ROUTE_HITS && ways > 1 && hits > split_hits) {
            split = count->join;
            split_hits = hits;
        }
    }
    EACH_ELEMENT (struct route_count, chosen, routes) {
        if (chosen->join != split)
            continue;
        g_autoptr(GArray) variant = g_array_copy(routes);
        EACH_ELEMENT (struct route_count, count, variant)
            count->route = count->join == split && count->route != chosen->route ? 0 : count->route;
        add_path(namer, paths, turns_infer(namer, arrival->instruction, arrival->callers, variant),
                 arrival->instruction, EVIDENCE_INFERRED,
                 arrival->weight * chosen->hits / split_hits);
    }
    if (!split)
        add_path(namer, paths, turns_infer(namer, arrival->instruction, arrival->callers, routes),
                 arrival->instruction, EVIDENCE_INFERRED, arrival->weight);
}

static bool starts_stack(const struct stack *inner, const struct stack *whole) {
    return !inner ||
           (whole && inner->depth <= whole->depth &&
            memcmp(inner->frames, whole->frames, inner->depth * sizeof *inner->frames) == 0);
}

/* The one deepest arrival that an arrival is the start of, which may be itself. Most samples have
 * only the top of the stack. */
static struct arrival *completion_of(const GPtrArray *arrivals, struct arrival *arrival) {
    struct arrival *deepest = arrival;
    EACH_POINTER (struct arrival, other, arrivals) {
        if (other->instruction != arrival->instruction ||
            !starts_stack(arrival->callers, other->callers))
            continue;
        if (starts_stack(deepest->callers, other->callers))
            deepest = other;
        else if (!starts_stack(other->callers, deepest->callers))
            return arrival;
    }
    return deepest;
}

static gint heaviest_first(gconstpointer a, gconstpointer b) {
    return COMPARE((*(struct arrival *const *)b)->weight, (*(struct arrival *const *)a)->weight);
}

static double add_inferred(struct namer *namer, const GPtrArray *events, GArray *paths) {
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(hash_arrival, same_arrival, arrival_free, NULL);
    g_autoptr(GPtrArray) arrivals = g_ptr_array_new();
    unsigned samples = 0;
    double total = 0;
    EACH_POINTER (struct event, event, events)
        samples += event->weight > 0;
    EACH_POINTER (struct event, event, events) {
        struct arrival key = {event->instruction, event->callers, 0, NULL},
                       *arrival = g_hash_table_lookup(known, &key);
        if (!event->instruction || (event->origin == ORIGIN_MEMORY && !event->weight))
            continue;
        if (!arrival) {
            key.routes = NEW_ARRAY(struct route_count);
            g_hash_table_add(known, arrival = g_memdup2(&key, sizeof key));
            g_ptr_array_add(arrivals, arrival);
        }
        double weight = samples >= LEAST_SAMPLES ? event->weight : 1;
        arrival->weight += weight;
        total += weight;
        if (event->details && event->details->route)
            count_route(arrival->routes, event->details);
    }
    g_ptr_array_sort(arrivals, heaviest_first);
    g_ptr_array_set_size(arrivals, (gint)MIN(arrivals->len, MOST_ARRIVALS));
    EACH_POINTER (struct arrival, arrival, arrivals) {
        const struct arrival *whole = completion_of(arrivals, arrival);
        add_arrival(namer, paths,
                    &(struct arrival){whole->instruction, whole->callers, arrival->weight, NULL},
                    whole->routes);
    }
    return total;
}

static double add_recorded(struct namer *namer, const GPtrArray *events, GArray *paths) {
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    EACH_POINTER (struct event, event, events) {
        if (event->details && event->details->branch_count && !(event->flags & ACCESS_CANDIDATE))
            g_ptr_array_add(samples, event);
    }
    guint count = samples->len < LEAST_RECORDS ? 0 : MIN(samples->len, MOST_RECORDS);
    for (guint i = 0; i < count; i++) {
        const struct event *sample = samples->pdata[(uint64_t)i * samples->len / count];
        add_path(namer, paths, turns_recorded(namer, sample->instruction, sample->details),
                 sample->instruction, EVIDENCE_RECORDED, 1);
    }
    return count;
}

static gint commonest_first(gconstpointer a, gconstpointer b) {
    return COMPARE(((const struct code_path *)b)->share, ((const struct code_path *)a)->share);
}

GArray *paths_of(struct namer *namer, const GPtrArray *events) {
    GArray *paths = NEW_ARRAY(struct code_path);
    g_array_set_clear_func(paths, path_clear);
    double total = add_recorded(namer, events, paths);
    total = total > 0 ? total : add_inferred(namer, events, paths);
    g_array_sort(paths, commonest_first);
    g_array_set_size(paths, MIN(paths->len, MOST_PATHS));
    EACH_ELEMENT (struct code_path, path, paths)
        path->share = total > 0 ? path->share / total : 0;
    return paths;
}
