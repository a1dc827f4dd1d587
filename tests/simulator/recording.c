#include "tests/simulator/recording.h"

#include "analyzer/findings/analyse.h"
#include "analyzer/model/each.h"
#include "analyzer/model/store.h"
#include "analyzer/readers/agent/records.h"

#include <stdio.h>

struct recording {
    struct profile *profile;
    struct builder *builder;
};

struct recording *recording_new(void) {
    struct recording *recording = g_new(struct recording, 1);
    recording->profile = profile_new("simulated");
    recording->builder =
        builder_new(recording->profile, store_sink(recording->profile), PROFILE_MEMORY_LIMIT);
    return recording;
}

void recording_add(struct recording *recording, uint64_t thread, const struct record *record) {
    builder_add(recording->builder, thread, record);
}

static bool has_line_in(const struct finding *finding, uint64_t start, uint64_t size) {
    EACH_POINTER (struct reported_line, line, finding->lines) {
        if (line->address - start < size)
            return true;
    }
    return false;
}

/* The numbers are those of enum verdict and enum reason. */
static void print_judgements(const struct report *report, uint64_t start, uint64_t size) {
    unsigned counts[VERDICT_KINDS][REASON_COUNT] = {0};
    double times[VERDICT_KINDS][REASON_COUNT] = {0};
    EACH_ELEMENT (struct judgement, judgement, report->verdicts->judgements) {
        if (judgement->line->place.offset - start >= size)
            continue;
        counts[judgement->verdict][judgement->reason]++;
        times[judgement->verdict][judgement->reason] += judgement->line->time;
    }
    for (int verdict = 0; verdict < VERDICT_KINDS; verdict++) {
        for (int reason = 0; reason < REASON_COUNT; reason++) {
            if (counts[verdict][reason])
                printf("%u planted lines with %.1f%% of the time have verdict %d for reason %d\n",
                       counts[verdict][reason],
                       100 * times[verdict][reason] / report->totals.cpu_time, verdict, reason);
        }
    }
}

static void print_report(const struct report *report) {
    printf("%s\n%s\n", report->headline, report->explanation ? report->explanation : "");
    printf("%lu samples, %lu hits, %u of %u threads never had a ring\n", report->totals.samples,
           report->totals.hits, report->totals.unsampled_threads, report->totals.threads);
    EACH_POINTER (struct finding, finding, report->findings) {
        const struct reported_line *line = finding->lines->len ? finding->lines->pdata[0] : NULL;
        printf("%s sharing on %u lines such as %#lx: %.1f%%, expected %.1f%%\n",
               finding->kind == SHARING_FALSE ? "false" : "true", finding->line_count,
               line ? line->address : 0, 100 * finding->cost.share, 100 * finding->cost.expected);
    }
}

struct diagnosis recording_judge(struct recording *recording, uint64_t planted_start,
                                 uint64_t planted_size, bool verbose) {
    builder_finish(recording->builder);
    store_finish(recording->profile);
    struct report *report =
        analyse(recording->profile, (struct options){.least_share = DEFAULT_LEAST_SHARE});
    struct diagnosis verdict = {.answer = report->conclusion == CONCLUSION_CLEAN ? ANSWER_CLEAN
                                          : report->conclusion == CONCLUSION_UNKNOWN
                                              ? ANSWER_CANNOT_TELL
                                              : ANSWER_FALSE_SHARING};
    g_strlcpy(verdict.reason, report->reason ? report->reason : "", sizeof verdict.reason);
    EACH_POINTER (struct finding, finding, report->findings) {
        if (finding->kind != SHARING_FALSE)
            continue;
        bool planted = has_line_in(finding, planted_start, planted_size);
        verdict.found |= planted;
        verdict.found_elsewhere |= !planted;
        verdict.share += planted ? finding->cost.share : 0;
        verdict.expected += planted ? finding->cost.expected : 0;
    }
    if (verbose) {
        print_report(report);
        print_judgements(report, planted_start, planted_size);
    }
    report_free(report);
    profile_free(recording->profile);
    g_free(recording);
    return verdict;
}
