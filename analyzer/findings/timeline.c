#include "analyzer/findings/timeline.h"

#include "analyzer/model/each.h"

#define MOST_SLICES 60
#define SAMPLES_PER_SLICE 20 /* with fewer, the bars would show mostly chance */

static GArray *timeline_new(const struct totals *totals) {
    guint count = (guint)CLAMP(totals->kept_samples / SAMPLES_PER_SLICE, 1, MOST_SLICES);
    return g_array_set_size(NEW_ARRAY(double), totals->duration > 0 ? count : 0);
}

static void add(GArray *slices, const struct report *report, const struct event *event,
                double time) {
    if (!slices->len)
        return;
    uint64_t start = g_array_index(report->profile->events, struct event, 0).time;
    double place = (double)(event->time - start) / report->totals.duration * slices->len;
    g_array_index(slices, double, (guint)MIN(place, slices->len - 1)) += time;
}

GArray *timeline_of_samples(const struct report *report) {
    GArray *slices = timeline_new(&report->totals);
    EACH_ELEMENT (struct event, event, report->profile->events)
        add(slices, report, event, event->weight);
    return slices;
}

GArray *timeline_of_contentions(const struct report *report, const GPtrArray *contentions) {
    GArray *slices = timeline_new(&report->totals);
    EACH_POINTER (struct contention, contention, contentions) {
        EACH_ELEMENT (struct charge, charge, contention->charges)
            add(slices, report, charge->touch->event, charge->time);
    }
    return slices;
}
