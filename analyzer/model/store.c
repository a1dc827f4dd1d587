#include "analyzer/model/store.h"

#include "analyzer/model/data_source.h"
#include "analyzer/model/each.h"

#define SLICE_BITS 27 /* of nanoseconds, which makes several rounds */
#define MOST_HALVINGS 32

static bool survives(uint64_t key, unsigned halvings) {
    return !halvings || hash_bits(key, halvings) == 0;
}

static bool is_kept(const struct profile *profile, const struct event *event) {
    return is_hit(event)
               ? survives(event->time >> SLICE_BITS, profile->hits.halvings)
               : survives(hash_combine(event->thread->index, event->time) + event->address,
                          profile->samples.halvings);
}

/* Branches take several times the room of the rest of an event. */
static unsigned room_for(const struct event *event) {
    return 1 + (event->details && event->address ? event->details->branch_count / 4 : 0);
}

static void thin_out(struct profile *profile, struct thinning *thinning) {
    struct event *end = (struct event *)(void *)profile->events->data;
    thinning->halvings++;
    EACH_ELEMENT (struct event, event, profile->events) {
        if (is_kept(profile, event)) {
            *end++ = *event;
        } else {
            thinning->kept--;
            thinning->room -= room_for(event);
            g_free((gpointer)event->details);
        }
    }
    g_array_set_size(profile->events, (guint)(end - (struct event *)(void *)profile->events->data));
}

/* In one block. */
static struct event_details *copy_details(const struct event *event) {
    const struct event_details *details = event->details;
    size_t branch_count = event->address ? details->branch_count : 0;
    size_t branches_size = branch_count * sizeof *details->branches,
           readings_size = details->reading_count * sizeof *details->readings;
    if (event->origin != ORIGIN_MEMORY && event->origin != ORIGIN_EVENT && !branches_size &&
        !readings_size && !details->route)
        return NULL;
    struct event_details *copy = g_malloc(sizeof *copy + branches_size + readings_size);
    *copy = *details;
    copy->branch_count = (unsigned)branch_count;
    copy->branches = branches_size ? memcpy(copy + 1, details->branches, branches_size) : NULL;
    copy->readings =
        readings_size ? memcpy((char *)(copy + 1) + branches_size, details->readings, readings_size)
                      : NULL;
    return copy;
}

void store_event(void *context, const struct event *event) {
    struct profile *profile = context;
    struct thinning *thinning = is_hit(event) ? &profile->hits : &profile->samples;
    profile->counts[event->origin]++;
    if (thinning->room >= MOST_KEPT && thinning->halvings < MOST_HALVINGS)
        thin_out(profile, thinning);
    if (thinning->room >= MOST_KEPT || !is_kept(profile, event))
        return;
    struct event copy = *event;
    copy.details = copy_details(event);
    thinning->kept++;
    thinning->room += room_for(&copy);
    g_array_append_val(profile->events, copy);
}

/* Only the ratios between these weights matter, so periods count as parts of their mean. */
static void weigh_by_latency(struct profile *profile) {
    enum { PARTS_OF_A_CYCLE = 16 };
    double periods = 0, count = 0;
    EACH_ELEMENT (struct event, event, profile->events) {
        periods += event->origin == ORIGIN_MEMORY ? (double)event->details->period : 0;
        count += event->origin == ORIGIN_MEMORY;
    }
    EACH_ELEMENT (struct event, event, profile->events) {
        const struct event_details *details = event->details;
        event->weight = 0;
        if (event->origin != ORIGIN_MEMORY)
            continue;
        uint32_t cycles = data_source_cycles(details);
        double part = periods > 0 ? (double)details->period * count / periods : 1;
        event->weight = (uint32_t)CLAMP(part * cycles * PARTS_OF_A_CYCLE, 1, UINT32_MAX);
    }
}

static gint compare_events(gconstpointer a, gconstpointer b) {
    return COMPARE(((const struct event *)a)->time, ((const struct event *)b)->time);
}

void store_finish(struct profile *profile) {
    profile->measure = profile->counts[ORIGIN_CLOCK]    ? MEASURE_TIME
                       : profile->counts[ORIGIN_MEMORY] ? MEASURE_LATENCY
                       : profile->counts[ORIGIN_EVENT]  ? MEASURE_EVENTS
                                                        : MEASURE_TIME;
    if (profile->measure == MEASURE_LATENCY)
        weigh_by_latency(profile);
    uint64_t latest = 0;
    bool sorted = true;
    EACH_ELEMENT (struct event, event, profile->events) {
        if (event->origin == ORIGIN_CLOCK)
            event->weight =
                (uint32_t)MIN((uint64_t)event->weight << profile->samples.halvings, UINT32_MAX);
        sorted &= event->time >= latest;
        latest = event->time;
    }
    if (!sorted)
        g_array_sort(profile->events, compare_events);

    guint kept = 0;
    EACH_ELEMENT (struct watch, watch, profile->watches) {
        if (survives(watch->time >> SLICE_BITS, profile->hits.halvings) &&
            survives((watch->time + watch->duration) >> SLICE_BITS, profile->hits.halvings))
            g_array_index(profile->watches, struct watch, kept++) = *watch;
    }
    watches_sort(g_array_set_size(profile->watches, kept));
}
