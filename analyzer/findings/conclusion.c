#include "analyzer/findings/conclusion.h"

#include "analyzer/findings/doubt.h"
#include "analyzer/findings/warnings.h"
#include "analyzer/model/each.h"

#define LEAST_SHARE_MENTIONED 0.0005

static void conclude_clean(struct report *report) {
    const struct totals *totals = &report->totals;
    const struct verdicts *verdicts = report->verdicts;
    const char *measure = measure_words(report->profile);
    report->conclusion = CONCLUSION_CLEAN;
    report->headline = g_strdup_printf("No false sharing in %s.", report->program);
    GString *text = g_string_new("");
    g_string_printf(text,
                    "In %lu of %lu samples another thread was running on another CPU. The samples "
                    "fell on %u cache line%s",
                    totals->concurrent_samples, totals->kept_samples, totals->lines,
                    PLURAL(totals->lines));
    if (report->profile->measure == MEASURE_TIME)
        g_string_append_printf(text, ", and watchpoints checked %u, the costliest first",
                               totals->watched_lines);
    g_string_append_c(text, '.');
    if (totals->minor_false_sharing >= LEAST_SHARE_MENTIONED)
        g_string_append_printf(text,
                               " False sharing too small to list takes %.1f%% of the %s; "
                               "--min-share 0 shows what has five samples or more.",
                               100 * totals->minor_false_sharing, measure);
    if (verdicts->times[VERDICT_UNJUDGED] >= DEFAULT_LEAST_SHARE * totals->cpu_time)
        g_string_append_printf(text,
                               " Lines with %.0f%% of the %s are unjudged, but no one line or "
                               "instruction among them has over %.0f%%.",
                               100 * verdicts->times[VERDICT_UNJUDGED] / totals->cpu_time, measure,
                               ceil(100 * totals->least_visible_share));
    report->explanation = g_string_free(text, FALSE);
}

static void conclude_false_sharing(struct report *report, unsigned count) {
    double share = 0;
    unsigned expected = 0;
    EACH_POINTER (struct finding, finding, report->findings) {
        share += finding->kind == SHARING_FALSE ? finding->cost.share : 0;
        expected += finding->cost.shown_by == SHOWN_BY_OWNERSHIP;
    }
    report->conclusion = CONCLUSION_FALSE_SHARING;
    report->reason = NULL;
    g_clear_pointer(&report->explanation, g_free);
    g_free(report->headline);
    if (expected < count) {
        report->headline = g_strdup_printf(
            "False sharing in %s: %u finding%s, %.*f%% of its %s%s.", report->program, count,
            PLURAL(count), share_decimals(share), 100 * MIN(share, 1),
            measure_words(report->profile), expected ? ", and more is expected on more CPUs" : "");
        return;
    }
    report->headline =
        g_strdup_printf("False sharing is expected in %s on more CPUs: %u finding%s.",
                        report->program, count, PLURAL(count));
    report->explanation = g_strdup(
        "Its threads use different bytes of a line, and were ready to run at once. They lacked the "
        "CPUs to do so here, so the cost was not measured.");
}

static bool program_is_unnamed(const struct report *report) {
    const GPtrArray *modules = report->profile->modules;
    bool unnamed = false;
    for (guint i = 1; i < modules->len; i++) {
        if (g_strcmp0(((struct module *)modules->pdata[i])->path, report->executable) == 0)
            unnamed |= !namer_binary(report->namer, location_make(i, 0))->file;
    }
    return unnamed;
}

static void warn_of_analysis(struct report *report) {
    const struct profile *profile = report->profile;
    const struct totals *totals = &report->totals;
    GPtrArray *warnings = report->warnings;
    if ((double)totals->undecoded_samples > DEFAULT_LEAST_SHARE * (double)totals->kept_samples &&
        g_strcmp0(report->reason, "undecoded") != 0)
        warn(warnings,
             "%lu of %lu samples are in code without unwind tables, which cannot be decoded.",
             totals->undecoded_samples, totals->kept_samples);
    if (report->options.line_size > profile->line_size && profile->measure == MEASURE_TIME)
        warn(warnings, "Watchpoints covered 64 bytes at a time, so only the worst sharing between "
                       "two such halves is found. Record with --line-size 128.");
    if (totals->unsampled_threads)
        warn(warnings,
             "%u of %u threads went unsampled, being idle, short-lived or without a buffer. They "
             "were seen to use %.0f ms of CPU time.",
             totals->unsampled_threads, totals->threads, totals->unsampled_time / MILLISECOND);
    if (profile->samples.halvings || profile->hits.halvings)
        warn(warnings,
             "The recording is large, so shares and counts come from a random %u of its samples "
             "and %u of its hits.",
             profile->samples.kept, profile->hits.kept);
}

/* Enough samples in one input say nothing about another. */
static void doubt_thin_inputs(struct report *report) {
    const GPtrArray *inputs = report->profile->inputs;
    for (guint i = 0; i < inputs->len && !report->doubt; i++) {
        if (report->evidence->threads.concurrent_by_input[i + 1] >= LEAST_CONCURRENT_SAMPLES)
            continue;
        report->doubt = g_strdup_printf("Cannot tell for %s: it has too few samples of threads "
                                        "running at the same time. A report on it alone says why.",
                                        (const char *)inputs->pdata[i]);
        warn(report->warnings, "%s", report->doubt);
    }
}

void conclude(struct report *report) {
    unsigned count = 0;
    EACH_POINTER (struct finding, finding, report->findings)
        count += finding->kind == SHARING_FALSE;
    report->conclusion = CONCLUSION_UNKNOWN;
    report->unnamed = program_is_unnamed(report);
    if (doubt_find(report))
        report->doubt = g_strconcat(report->headline, " ", report->explanation, NULL);
    if (count && g_strcmp0(report->reason, "unconfirmed") == 0)
        warn(report->warnings, "There may be more findings, since some lines are unjudged. %s",
             report->explanation);
    if (count)
        conclude_false_sharing(report, count);
    else if (!report->doubt)
        conclude_clean(report);
    doubt_thin_inputs(report);
    warn_of_recording(report->warnings, report->profile, report->explanation);
    warn_of_analysis(report);
    /* Missing debug information is worth a warning even where only the code has been read. */
    EACH_POINTER (struct binary, binary, namer_binaries(report->namer)) {
        if (binary && !binary->module->runtime)
            binary_debug(binary);
    }
    warn_of_binaries(report->warnings, report->namer);
}
