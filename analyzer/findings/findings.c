#include "analyzer/findings/findings.h"

#include "analyzer/findings/accesses.h"
#include "analyzer/findings/advice.h"
#include "analyzer/findings/groups.h"
#include "analyzer/findings/layout.h"
#include "analyzer/findings/matrix.h"
#include "analyzer/findings/shares.h"
#include "analyzer/findings/timeline.h"
#include "analyzer/metrics/meter.h"
#include "analyzer/model/each.h"

#define LINES_KEPT 8

static void finding_free(gpointer data) {
    struct finding *finding = data;
    g_ptr_array_unref(finding->lines);
    layout_free(finding->layout);
    g_array_unref(finding->metrics);
    g_clear_pointer(&finding->timeline, g_array_unref);
    g_clear_pointer(&finding->matrix, matrix_free);
    for (int kind = SHARING_FALSE; kind < SHARING_KINDS; kind++)
        g_ptr_array_unref(finding->contentions[kind]);
    g_free(finding);
}

static gint costliest_line_first(gconstpointer a, gconstpointer b) {
    return COMPARE((*(struct reported_line *const *)b)->weight,
                   (*(struct reported_line *const *)a)->weight);
}

static gint costliest_finding_first(gconstpointer a, gconstpointer b) {
    return COMPARE(cost_weight(&(*(struct finding *const *)b)->cost),
                   cost_weight(&(*(struct finding *const *)a)->cost));
}

static struct layout *draw_layout(const struct reported_line *first, const struct group *group,
                                  const struct cause *cause) {
    struct layout *layout = layout_new(first, cause);
    for (int kind = SHARING_FALSE; layout && kind < SHARING_KINDS; kind++) {
        EACH_POINTER (struct reported_line, line, group->lines[kind])
            layout_add_line(layout, line, first);
    }
    return layout;
}

static void measure_metrics(const struct metrics *metrics, struct finding *finding) {
    struct meter *meter = meter_new(metrics);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL); /* a sample may touch two lines */
    EACH_POINTER (struct contention, contention, finding->contentions[finding->kind]) {
        EACH_ELEMENT (struct charge, charge, contention->charges) {
            const struct event_details *details = charge->touch->event->details;
            if (details && details->reading_count && g_hash_table_add(seen, (gpointer)details))
                meter_add(meter, details);
        }
    }
    meter_take(meter, finding->metrics);
    meter_free(meter);
}

static void add_finding(struct report *report, const struct group *group, enum sharing kind,
                        const struct cost costs[SHARING_KINDS]) {
    struct finding *finding = g_new0(struct finding, 1);
    finding->kind = kind;
    finding->cost = costs[kind];
    finding->true_share = kind == SHARING_FALSE ? costs[SHARING_TRUE].share : 0;
    finding->worst_thread.thread = costs[kind].worst_thread;
    if (costs[kind].worst_thread)
        finding->worst_thread.name = name_thread(report->namer, costs[kind].worst_thread);
    finding->metrics = NEW_ARRAY(struct metric_value);
    for (int each = SHARING_FALSE; each < SHARING_KINDS; each++)
        finding->contentions[each] = g_ptr_array_ref(group->contentions[each]);
    finding->line_count = group->lines[kind]->len;
    finding->lines = g_ptr_array_new_with_free_func(reported_line_release);
    EACH_POINTER (struct reported_line, line, group->lines[kind])
        g_ptr_array_add(finding->lines, g_rc_box_acquire(line));
    g_ptr_array_sort(finding->lines, costliest_line_first);
    g_ptr_array_set_size(finding->lines, (gint)MIN(finding->lines->len, LINES_KEPT));
    if (report->options.breakdown) {
        finding->timeline = timeline_of_contentions(report, group->contentions[kind]);
        finding->matrix = matrix_new(report->namer, group->contentions[kind]);
    }
    struct cause cause = cause_of(finding->lines->pdata[0]);
    finding->layout = draw_layout(finding->lines->pdata[0], group, &cause);
    finding->advice = advise(report->namer, finding, &cause);
    if (report->options.metrics)
        measure_metrics(report->options.metrics, finding);
    g_ptr_array_add(report->findings, finding);
}

/* A group's kind does not depend on --min-share, so that every command agrees on it. */
static enum sharing kind_of(const struct report *report, const struct cost costs[SHARING_KINDS]) {
    double false_weight = cost_weight(&costs[SHARING_FALSE]);
    return false_weight > 0 &&
                   (OVERSHADOWED * false_weight >= cost_weight(&costs[SHARING_TRUE]) ||
                    cost_is_significant(report, &costs[SHARING_FALSE], DEFAULT_LEAST_SHARE))
               ? SHARING_FALSE
               : SHARING_TRUE;
}

void findings_build(struct report *report) {
    g_autoptr(GArray) groups = groups_find(report->namer, report->verdicts);
    report->findings = g_ptr_array_new_with_free_func(finding_free);
    EACH_ELEMENT (struct group, group, groups) {
        struct cost costs[SHARING_KINDS] = {0};
        for (int kind = SHARING_FALSE; kind < SHARING_KINDS; kind++)
            costs[kind] = cost_total(report, group->contentions[kind]);
        enum sharing kind = kind_of(report, costs);
        /* True sharing is listed for what it costs, and never for what it might. */
        struct cost *cost = &costs[kind];
        if (kind == SHARING_TRUE) {
            cost->expected = cost->expected_range.low = cost->expected_range.high = 0;
            cost->samples *= cost->shown_by != SHOWN_BY_OWNERSHIP;
        }
        bool listed = cost_is_significant(report, cost, report->options.least_share);
        if (listed)
            add_finding(report, group, kind, costs);
        if (!listed || kind != SHARING_FALSE)
            report->totals.minor_false_sharing += costs[SHARING_FALSE].share;
    }
    g_ptr_array_sort(report->findings, costliest_finding_first);
}
