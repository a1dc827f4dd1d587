#include "analyzer/findings/findings.h"

#include "analyzer/findings/accesses.h"
#include "analyzer/findings/advice.h"
#include "analyzer/findings/gain.h"
#include "analyzer/findings/layout.h"
#include "analyzer/findings/matrix.h"
#include "analyzer/findings/timeline.h"
#include "analyzer/metrics/meter.h"
#include "analyzer/model/each.h"
#include "analyzer/verdict/spread.h"

#define LINES_KEPT 8
#define LEAST_SAMPLES 5

/* A contended line, and the set of lines with the same cause. */
struct member {
    const struct contention *contention;
    struct reported_line *line;
    struct member *twin; /* the same line's other kind of sharing, or NULL */
    struct member *leader;
    GPtrArray *followers; /* of a leader, itself included */
};

static struct member *leader_of(struct member *member) {
    while (member->leader != member)
        member = member->leader = member->leader->leader;
    return member;
}

/* Takes `cause`. */
static void join(struct member *member, GHashTable *causes, char *cause) {
    struct member *earlier = g_hash_table_lookup(causes, cause);
    if (earlier)
        leader_of(member)->leader = leader_of(earlier);
    g_hash_table_insert(causes, cause, member);
}

/* Two lines have one cause if the same code touches the same family of data in both, or if they are
 * falsely shared between members of the same struct. */
static void join_by_cause(struct member *member, GHashTable *causes) {
    struct cause cause = cause_of(member->line);
    if (member->contention->kind == SHARING_FALSE && cause.kind == CAUSE_MEMBERS)
        join(member, causes,
             g_strdup_printf("members %s %p %lu", cause.costliest->data.family,
                             (void *)cause.type->name, cause.type->size));
    EACH_POINTER (struct reported_access, access, member->line->accesses) {
        const struct source_frame *frame = user_frame(access->frames);
        if (frame)
            join(member, causes,
                 g_strdup_printf("%d %s %s %p %lx", member->contention->kind, access->data.family,
                                 frame->module ? frame->module : "", (void *)frame->function,
                                 frame->line ? frame->line : frame->address));
    }
}

static void finding_free(gpointer data) {
    g_ptr_array_unref(((struct finding *)data)->lines);
    layout_free(((struct finding *)data)->layout);
    g_array_unref(((struct finding *)data)->metrics);
    g_clear_pointer(&((struct finding *)data)->timeline, g_array_unref);
    g_clear_pointer(&((struct finding *)data)->matrix, matrix_free);
    g_free(data);
}

static gint costliest_line_first(gconstpointer a, gconstpointer b) {
    return COMPARE((*(struct reported_line *const *)b)->time,
                   (*(struct reported_line *const *)a)->time);
}

static gint costliest_finding_first(gconstpointer a, gconstpointer b) {
    return COMPARE((*(struct finding *const *)b)->time, (*(struct finding *const *)a)->time);
}

/* A finding is measured against its own processes, so that others in the recording cannot hide it.
 */
static double cpu_time_around(const struct finding *finding, const struct cpu_times *times) {
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    double cpu_time = 0;
    EACH_POINTER (struct reported_line, line, finding->lines) {
        EACH_POINTER (struct reported_access, access, line->accesses) {
            EACH_ELEMENT (struct named_thread, named, access->threads) {
                if (g_hash_table_add(processes, (gpointer)named->thread->process))
                    cpu_time += times->by_space[named->thread->process->space];
            }
        }
    }
    return cpu_time;
}

static struct finding *finding_new(const struct member *leader, struct spread *spread) {
    struct finding *finding = g_new0(struct finding, 1);
    finding->kind = leader->contention->kind;
    finding->lines = g_ptr_array_new_with_free_func(reported_line_release);
    finding->metrics = NEW_ARRAY(struct metric_value);
    g_autoptr(GPtrArray) contentions = g_ptr_array_new();
    EACH_POINTER (struct member, member, leader->followers) {
        finding->time += member->contention->time;
        finding->watched |= member->contention->watched;
        g_ptr_array_add(finding->lines, g_rc_box_acquire(member->line));
        g_ptr_array_add(contentions, (gpointer)member->contention);
    }
    finding->line_count = finding->lines->len;
    finding->estimated_time = spread_estimate(spread, contentions);
    finding->time += finding->estimated_time;
    g_ptr_array_sort(finding->lines, costliest_line_first);
    return finding;
}

static void estimate_gain(struct report *report, struct finding *finding,
                          const struct member *leader, const struct cpu_times *times) {
    if (!report->costs.handover && report->options.measure_costs)
        report->options.measure_costs(report->profile->path, report->profile->boot, &report->costs);
    report->options.measure_costs = NULL;
    if (!report->costs.handover)
        return;
    struct losses *losses = losses_new();
    double scale = finding->time / (finding->time - finding->estimated_time);
    EACH_POINTER (struct member, member, leader->followers) {
        losses_add(losses, member->contention, scale);
        if (member->twin)
            losses_add(losses, member->twin->contention, scale);
    }
    finding->gain =
        gain_estimate(losses, &report->costs, times->by_thread, cpu_time_around(finding, times));
    losses_free(losses);
}

static struct layout *draw_layout(const struct reported_line *first, const struct member *leader,
                                  const struct cause *cause) {
    struct layout *layout = layout_new(first, cause);
    if (!layout)
        return NULL;
    EACH_POINTER (struct member, member, leader->followers) {
        layout_add_line(layout, member->line, first);
        if (member->twin)
            layout_add_line(layout, member->twin->line, first);
    }
    return layout;
}

static void measure_metrics(const struct metrics *metrics, struct finding *finding,
                            const struct member *leader) {
    struct meter *meter = meter_new(metrics);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL); /* a sample may touch two lines */
    EACH_POINTER (struct member, member, leader->followers) {
        EACH_ELEMENT (struct charge, charge, member->contention->charges) {
            const struct event_details *details = charge->touch->event->details;
            if (details && details->reading_count && g_hash_table_add(seen, (gpointer)details))
                meter_add(meter, details);
        }
    }
    meter_take(meter, finding->metrics);
    meter_free(meter);
}

static void break_down(const struct report *report, struct finding *finding,
                       const struct member *leader) {
    g_autoptr(GPtrArray) contentions = g_ptr_array_new();
    EACH_POINTER (struct member, member, leader->followers)
        g_ptr_array_add(contentions, (gpointer)member->contention);
    finding->timeline = timeline_of_contentions(report, contentions);
    finding->matrix = matrix_new(report->namer, contentions);
}

static void add_finding(struct report *report, const struct member *leader, struct spread *spread,
                        const struct cpu_times *times) {
    struct finding *finding = finding_new(leader, spread);
    struct totals *totals = &report->totals;
    totals->unsettled_time -= finding->estimated_time;
    finding->cpu_share = MIN(finding->time / totals->cpu_time, 1);
    if (finding->time < report->options.least_share * cpu_time_around(finding, times) ||
        finding->time < LEAST_SAMPLES * totals->sampled_time / (double)totals->kept_samples) {
        totals->minor_false_sharing += finding->kind == SHARING_FALSE ? finding->cpu_share : 0;
        finding_free(finding);
        return;
    }
    if (finding->kind == SHARING_FALSE && report->profile->measure == MEASURE_TIME)
        estimate_gain(report, finding, leader, times);
    if (report->options.breakdown)
        break_down(report, finding, leader);
    g_ptr_array_set_size(finding->lines, (gint)MIN(finding->lines->len, LINES_KEPT));
    struct cause cause = cause_of(finding->lines->pdata[0]);
    finding->layout = draw_layout(finding->lines->pdata[0], leader, &cause);
    finding->advice = advise(report->namer, finding, &cause);
    if (report->options.metrics)
        measure_metrics(report->options.metrics, finding, leader);
    g_ptr_array_add(report->findings, finding);
}

void findings_build(struct report *report, GArray *contentions, const struct cpu_times *times) {
    g_autoptr(GHashTable) causes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct member *members = g_new0(struct member, contentions->len);
    struct spread *spread = spread_new(&report->lines, contentions);
    guint count = 0;
    EACH_ELEMENT (struct contention, contention, contentions) {
        if (!spread_bears_out(spread, contention))
            continue;
        spread_reweigh_borrowed(spread, contention);
        guint i = count++;
        members[i] = (struct member){contention, reported_line_new(report->namer, contention), NULL,
                                     &members[i], g_ptr_array_new()};
        if (i > 0 && members[i - 1].contention->line == contention->line) {
            members[i - 1].twin = &members[i];
            members[i].twin = &members[i - 1];
        }
        join_by_cause(&members[i], causes);
    }
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(leader_of(&members[i])->followers, &members[i]);

    report->findings = g_ptr_array_new_with_free_func(finding_free);
    for (guint i = 0; i < count; i++) {
        if (members[i].followers->len)
            add_finding(report, &members[i], spread, times);
        g_ptr_array_unref(members[i].followers);
    }
    for (guint i = 0; i < count; i++)
        reported_line_release(members[i].line);
    spread_free(spread);
    g_free(members);
    g_ptr_array_sort(report->findings, costliest_finding_first);
}
