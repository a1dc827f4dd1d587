#include "analyzer/views/text.h"

#include "analyzer/model/each.h"
#include "analyzer/views/accesses_text.h"
#include "analyzer/views/frame_text.h"
#include "analyzer/views/picture.h"
#include "analyzer/views/struct_text.h"
#include "analyzer/views/types_text.h"
#include "analyzer/views/words.h"

#define MOST_LINES 2

static void write_metrics(struct page *page, const GArray *values) {
    double counted = 1;
    const char *separator = "";
    page_gap(page);
    page_line(page, FINDING_INDENT, FINDING_INDENT + 9);
    page_write(page, STYLE_STRONG, "Metrics: ");
    EACH_ELEMENT (struct metric_value, value, values) {
        const struct metric *metric = value->metric;
        page_write(page, STYLE_PLAIN, "%s%.*f%s %s", separator, (int)metric->decimals, value->value,
                   metric->unit, metric->label);
        separator = ", ";
        counted = MIN(counted, value->counted);
    }
    if (counted < ALWAYS_COUNTED)
        page_write(page, STYLE_FAINT, " (counted %.0f%% of the time)", 100 * counted);
}

static void write_range(struct page *page, struct interval range) {
    page_write(page, STYLE_PLAIN, "%.*f to ", share_decimals(range.low), 100 * range.low);
    write_share(page, STYLE_PLAIN, range.high);
}

static void write_measured_cost(struct page *page, const struct report *report,
                                const struct finding *finding) {
    enum { MUCH_WORSE = 2 };
    const struct cost *cost = &finding->cost;
    page_line(page, FINDING_INDENT, FINDING_INDENT);
    page_write(page, STYLE_PLAIN, "The share is likely to be ");
    write_range(page, cost->range);
    page_write(page, STYLE_PLAIN, ".");
    if (cost->estimated_time > cost->time / 100)
        page_write(page, STYLE_PLAIN,
                   " %.0f%% of it is an estimate for further lines that the same code touches.",
                   100 * cost->estimated_time / cost->time);
    if (cost->least_thread_share > MUCH_WORSE * cost->share) {
        g_autofree char *name = shorten(finding->worst_thread.name);
        page_write(page, STYLE_PLAIN, " The worst hit, %s (tid %lu), loses ", name,
                   cost->worst_thread->tid);
        write_share(page, STYLE_STRONG, cost->thread_share);
        page_write(page, STYLE_PLAIN, " of its own %s.", measure_words(report->profile));
    }
    if (cost->expected > 0) {
        page_write(page, STYLE_PLAIN,
                   " The threads mostly lacked the CPUs to run together. With enough, expect ");
        write_range(page, cost->expected_range);
        page_write(page, STYLE_PLAIN, ".");
    }
}

static void write_heading(struct page *page, const struct report *report,
                          const struct finding *finding, unsigned number) {
    const struct cost *cost = &finding->cost;
    bool is_false = finding->kind == SHARING_FALSE, expected = cost->shown_by == SHOWN_BY_OWNERSHIP;
    page_gap(page);
    page_line(page, 0, FINDING_INDENT);
    page_write(page, is_false ? STYLE_BAD : STYLE_CAUTION, "%u. %s sharing%s: ", number,
               is_false ? "False" : "True", expected ? ", expected on more CPUs" : "");
    if (expected)
        write_range(page, cost->expected_range);
    else
        write_share(page, STYLE_STRONG, cost->share);
    page_write(page, STYLE_PLAIN, " of %s", measure_words(report->profile));
    if (report->profile->measure == MEASURE_TIME && !expected)
        page_write(page, STYLE_PLAIN, " (%.2f s)", cost->time / SECOND);
    page_write(page, STYLE_PLAIN, " on %u cache line%s, shown by %s", finding->line_count,
               PLURAL(finding->line_count), evidence_word(finding));
    if (!expected)
        write_measured_cost(page, report, finding);
    if (cost->expected_thread_share > cost->expected_range.high) {
        page_line(page, FINDING_INDENT, FINDING_INDENT);
        page_write(
            page, STYLE_PLAIN,
            "The threads that were seen there come so often that each stands to lose up to ");
        write_share(page, STYLE_PLAIN, cost->expected_thread_share);
        page_write(page, STYLE_PLAIN, " of its own time on more CPUs.");
    }
    if (finding->true_share >= DEFAULT_LEAST_SHARE) {
        page_line(page, FINDING_INDENT, FINDING_INDENT);
        page_write(page, STYLE_PLAIN, "Another ");
        write_share(page, STYLE_PLAIN, finding->true_share);
        page_write(
            page, STYLE_PLAIN,
            " goes to threads that use the same bytes there, and will remain after the fix.");
    }
}

static void write_finding(struct page *page, const struct report *report,
                          const struct finding *finding, unsigned number) {
    bool is_false = finding->kind == SHARING_FALSE;
    write_heading(page, report, finding, number);
    for (guint i = 0; i < MIN(finding->lines->len, is_false ? MOST_LINES : 1); i++) {
        page_gap(page);
        picture_write(page, finding->lines->pdata[i]);
        page_gap(page);
        write_accesses(page, report, finding->lines->pdata[i]);
    }
    if (finding->layout && is_false) {
        page_gap(page);
        struct_write(page, finding->layout);
    }
    if (finding->metrics->len)
        write_metrics(page, finding->metrics);
    page_gap(page);
    page_line(page, FINDING_INDENT, FINDING_INDENT + 8);
    page_write(page, STYLE_GOOD, "Advice: ");
    page_write(page, STYLE_PLAIN, "%s", finding->advice);
    if (finding->gain.high > 0) {
        int decimals = finding->gain.high < 1.5 ? 2 : 1;
        page_line(page, FINDING_INDENT, FINDING_INDENT + 8);
        page_write(page, STYLE_GOOD, "Gain:   ");
        page_write(page, STYLE_PLAIN, "an estimated %.*f to %.*f times as fast", decimals,
                   finding->gain.low, decimals, finding->gain.high);
    }
}

static void write_latent(struct page *page, const struct report *report) {
    page_gap(page);
    if (!report->latent->len)
        page_write(page, STYLE_PLAIN,
                   "Latent: no heap data is close enough to collide if the allocator shifted it.");
    EACH_ELEMENT (struct latent, latent, report->latent) {
        page_line(page, 0, FINDING_INDENT);
        page_write(page, STYLE_CAUTION, "Latent: ");
        page_write(page, STYLE_PLAIN,
                   "these are %lu bytes apart, and would share a line if the allocator shifted "
                   "them. They take ",
                   latent->distance);
        write_share(page, STYLE_PLAIN, latent->cpu_share);
        page_write(page, STYLE_PLAIN, " of CPU time.");
        for (const struct latent_party *party = latent->parties; party < latent->parties + 2;
             party++) {
            page_line(page, DETAIL - 5, DETAIL - 2);
            page_write(page, STYLE_STRONG, "%s",
                       party->data.variable ? party->data.variable : party->data.storage);
            page_write(page, STYLE_PLAIN, ", used by %s (tid %lu)", party->thread.name,
                       party->thread.thread->tid);
            write_frame(page, "allocated at", &party->allocation);
        }
    }
}

static void write_summary(struct page *page, const struct report *report) {
    const struct totals *totals = &report->totals;
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_local((gint64)(report->profile->wall_time / SECOND));
    g_autofree char *date =
        time && report->profile->wall_time ? g_date_time_format(time, ", %F %T") : NULL;
    const struct profile *profile = report->profile;
    bool timed = profile->measure == MEASURE_TIME && !profile->from_perf;
    page_gap(page);
    if (report->findings->len && !report->options.by_type) {
        page_write(page, STYLE_FAINT, "W is written, r only read. Percentages are of all %s.",
                   measure_words(profile));
        page_line(page, 0, 0);
    }
    page_write(page, STYLE_FAINT, "%lu %ssample%s", totals->samples, timed ? "clock " : "",
               PLURAL(totals->samples));
    if (timed && totals->memory_samples)
        page_write(page, STYLE_FAINT, ", %lu memory sample%s", totals->memory_samples,
                   PLURAL(totals->memory_samples));
    if (timed)
        page_write(page, STYLE_FAINT, " and %lu watchpoint hit%s", totals->hits,
                   PLURAL(totals->hits));
    page_write(page, STYLE_FAINT, " from %u thread%s", totals->threads, PLURAL(totals->threads));
    if (totals->processes > 1)
        page_write(page, STYLE_FAINT, " in %u processes", totals->processes);
    if (timed)
        page_write(page, STYLE_FAINT, "; %.2f s of CPU time", totals->cpu_time / SECOND);
    page_write(page, STYLE_FAINT, ".");
    page_line(page, 0, 2);
    if (totals->agent_time > 0) {
        page_write(
            page, STYLE_FAINT,
            "Overhead: at least %.1f%% (%.0f ms) for samples, hits, hooks and the collector.",
            100 * totals->agent_time / totals->cpu_time, totals->agent_time / MILLISECOND);
        page_line(page, 0, 2);
    }
    if (profile->from_perf)
        page_write(page, STYLE_FAINT, "Events: %s", profile->event_names);
    else if (profile->source_reason)
        page_write(page, STYLE_FAINT, "Source: %s, because %s.", source_title(profile->source),
                   profile->source_reason);
    page_line(page, 0, 2);
    page_write(page, STYLE_FAINT, "Recording: %s%s", report->profile->path, date ? date : "");
    if (report->profile->inputs->len > 1)
        page_write(page, STYLE_FAINT, ", merged with %u more", report->profile->inputs->len - 1);
    page_line(page, 0, 0);
}

static void write_verdict(struct page *page, const struct report *report) {
    static const enum style styles[] = {[CONCLUSION_FALSE_SHARING] = STYLE_BAD,
                                        [CONCLUSION_CLEAN] = STYLE_GOOD,
                                        [CONCLUSION_UNKNOWN] = STYLE_CAUTION};
    page_write(page, styles[report->conclusion], "%s", report->headline);
    if (report->explanation) {
        page_line(page, 0, 0);
        page_write(page, STYLE_PLAIN, "%s", report->explanation);
    }
    for (guint i = 0; i < report->findings->len; i++)
        write_finding(page, report, report->findings->pdata[i], i + 1);
    if (report->options.latent)
        write_latent(page, report);
}

void report_write_text(const struct report *report, struct page *page) {
    if (report->options.by_type)
        types_write(page, report);
    else
        write_verdict(page, report);
    if (report->warnings->len)
        page_gap(page);
    EACH_POINTER (char, warning, report->warnings) {
        page_line(page, 0, 2);
        page_write(page, STYLE_CAUTION, "Warning: ");
        page_write(page, STYLE_PLAIN, "%s", warning);
    }
    write_summary(page, report);
}
