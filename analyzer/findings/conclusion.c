#include "analyzer/findings/conclusion.h"

#include "analyzer/findings/warnings.h"
#include "analyzer/model/each.h"

/* With fewer, a line that takes a twentieth of the time could easily go unsampled. */
#define LEAST_SAMPLES 100
#define LEAST_ACCOMPANIED_PART 0.02
#define LEAST_UNSETTLED_SHARE 0.01
#define MOST_UNSETTLED_SHARE 0.1
#define MOSTLY_UNSAMPLED 5

PRINTF_LIKE(4)
static bool cannot_tell(struct report *report, const char *reason, const char *why,
                        const char *format, ...) {
    report->conclusion = CONCLUSION_UNKNOWN;
    report->reason = reason;
    report->headline = g_strdup_printf("Cannot tell: %s.", why);
    va_list arguments;
    va_start(arguments, format);
    report->explanation = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return true;
}

static bool nothing_was_sampled(struct report *report) {
    const char *const *problems = report->profile->problems;
    const char *program = report->program;
    if (report->totals.samples)
        return false;
    if (problems[PROBLEM_STATIC_EXECUTABLE])
        return cannot_tell(report, "static-executable", "the program is a static executable", "%s.",
                           problems[PROBLEM_STATIC_EXECUTABLE]);
    if (problems[PROBLEM_SET_ID_EXECUTABLE])
        return cannot_tell(report, "set-id-executable", "the program is set-uid or set-gid", "%s.",
                           problems[PROBLEM_SET_ID_EXECUTABLE]);
    if (problems[PROBLEM_SAMPLING_REFUSED])
        return cannot_tell(report, "perf-events-refused", "perf events were refused",
                           "The cause: %s.", problems[PROBLEM_SAMPLING_REFUSED]);
    if (report->profile->damage->len)
        return cannot_tell(report, "damaged", "no samples are intact", "Record %s again.", program);
    if (problems[PROBLEM_NOT_STARTED])
        return cannot_tell(report, "not-started", "sampling never started", "The cause: %s.",
                           problems[PROBLEM_NOT_STARTED]);
    if (report->profile->from_perf)
        return cannot_tell(report, "too-few-samples", "the file has no samples",
                           "Record for longer, or at a higher rate.");
    return !report->totals.threads &&
           cannot_tell(report, "too-few-samples", "no samples were written",
                       "That is usual if %s has only one thread and no shared memory, and is still "
                       "running, was killed or took under a millisecond. Otherwise see what the "
                       "agent printed, and whether enabled is true.",
                       program);
}

static bool any_has_address(const struct profile *profile) {
    EACH_ELEMENT (struct event, event, profile->events) {
        if (event->address)
            return true;
    }
    return false;
}

static bool hardware_evidence_is_lacking(struct report *report) {
    const struct totals *totals = &report->totals;
    if (report->profile->measure == MEASURE_EVENTS)
        return cannot_tell(report, "no-addresses",
                           any_has_address(report->profile)
                               ? "the samples are not of loads and stores"
                               : "the samples have no data addresses",
                           "Record with 'perf c2c record' or 'linesman record'. To see which of "
                           "%s's types and fields take the time, add --by type.",
                           report->program);
    if (totals->accompanied_samples < LEAST_SAMPLES)
        return cannot_tell(
            report, "too-few-samples",
            "there are too few samples of threads running at the same time",
            "There are %lu, and it takes %d. Record for longer, or at a higher rate.",
            totals->accompanied_samples, LEAST_SAMPLES);
    if (!totals->store_samples)
        return cannot_tell(
            report, "no-stores", "no stores were sampled",
            "Without them, a line's writers are unknown. Record with 'perf c2c record'.");
    return totals->unsettled_time > MOST_UNSETTLED_SHARE * totals->cpu_time &&
           cannot_tell(
               report, "unconfirmed", "the samples do not settle some suspect lines",
               "%.0f%% of the sampled latency is on written lines that several threads use, with "
               "too few samples to judge each, or with accesses whose sizes only the binary can "
               "tell. "
               "Record for longer, supply the binaries, or use 'linesman record'.",
               100 * totals->unsettled_time / totals->cpu_time);
}

static bool evidence_is_lacking(struct report *report) {
    const struct totals *totals = &report->totals;
    const char *program = report->program;
    const char *const *problems = report->profile->problems;
    if (report->profile->measure != MEASURE_TIME)
        return hardware_evidence_is_lacking(report);
    if (totals->threads == 1)
        return cannot_tell(report, "one-thread", "the program had only one thread",
                           "False sharing takes two threads, or two processes that share memory. "
                           "Run %s with more threads.",
                           program);
    if (totals->samples < LEAST_SAMPLES &&
        totals->cpu_time >
            MOSTLY_UNSAMPLED * MAX(totals->sampled_time, LEAST_SAMPLES * MILLISECOND / 2.0))
        return cannot_tell(
            report, "too-few-samples", "there are too few samples",
            "There are %lu, and it takes %d. Nearly all of the %.2f s of CPU time was in the "
            "kernel, before the second thread or in very short threads, none of which is sampled.",
            totals->samples, LEAST_SAMPLES, totals->cpu_time / SECOND);
    if (totals->samples < LEAST_SAMPLES)
        return cannot_tell(report, "too-few-samples", "there are too few samples",
                           "There are %lu, and it takes %d from threads that run at the same time. "
                           "Give %s more work, or set LINESMAN_FREQUENCY=4000.",
                           totals->samples, LEAST_SAMPLES, program);
    if (totals->busy_threads == 1)
        return cannot_tell(report, "one-thread", "only one thread did any work",
                           "%s had %u threads, but all %lu samples are of one.", program,
                           totals->threads, totals->samples);
    if (totals->accompanied_samples < LEAST_SAMPLES) {
        bool hardly = (double)totals->accompanied_samples <=
                      LEAST_ACCOMPANIED_PART * (double)totals->kept_samples;
        return cannot_tell(report, hardly ? "never-concurrent" : "too-few-samples",
                           hardly ? "the threads never ran at the same time"
                                  : "there are too few samples of threads running at the same time",
                           "In %lu of %lu samples another thread was running on another CPU, and "
                           "it takes %d. Give %s more work and at "
                           "least two idle CPUs, and check its CPU affinity.",
                           totals->accompanied_samples, totals->kept_samples, LEAST_SAMPLES,
                           program);
    }
    const char *blindness = problems[PROBLEM_NO_UNWINDER] ? problems[PROBLEM_NO_UNWINDER]
                                                          : problems[PROBLEM_MEMORY_UNREADABLE];
    if (blindness)
        return cannot_tell(report, "undecoded", "the agent could not read the program's code",
                           "The cause: %s.", blindness);
    if (totals->undecoded_samples * 3 > totals->kept_samples)
        return cannot_tell(
            report, "undecoded", "much of the time is in code that cannot be decoded",
            "%lu of %lu samples are in code without unwind tables, such as a JIT compiler's. If it "
            "is your own, build it without -fno-asynchronous-unwind-tables.",
            totals->undecoded_samples, totals->kept_samples);
    if (problems[PROBLEM_WATCHPOINTS_REFUSED] && !totals->watched_lines)
        return cannot_tell(report, "no-watchpoints", "there were no watchpoints",
                           "Samples alone show only the worst false sharing, and they show none "
                           "here. The cause: %s.",
                           problems[PROBLEM_WATCHPOINTS_REFUSED]);
    return totals->unsettled_time > MOST_UNSETTLED_SHARE * totals->cpu_time &&
           cannot_tell(report, "unconfirmed", "some suspect lines were never watched",
                       "%.0f%% of the CPU time is on written lines that may be shared, but that no "
                       "watchpoint reached. A longer run may settle it, unless they live for less "
                       "than half a millisecond.",
                       100 * totals->unsettled_time / totals->cpu_time);
}

static void conclude_clean(struct report *report) {
    const struct totals *totals = &report->totals;
    report->conclusion = CONCLUSION_CLEAN;
    report->headline = g_strdup_printf("No false sharing in %s.", report->program);
    GString *text = g_string_new("");
    g_string_printf(text,
                    "In %lu of %lu samples another thread was running on another CPU. They fell on "
                    "%u cache line%s, of which ",
                    totals->accompanied_samples, totals->kept_samples, totals->lines,
                    PLURAL(totals->lines));
    if (report->profile->measure == MEASURE_TIME)
        g_string_append_printf(text, "watchpoints checked %u, the costliest first, and ",
                               totals->watched_lines);
    g_string_append_printf(text, "%u had more than one user. ", totals->shared_lines);
    if (totals->minor_false_sharing >= 0.0005)
        g_string_append_printf(text,
                               "False sharing too small to list takes %.1f%% of the %s; "
                               "--min-share 0 shows what has five samples or more.",
                               100 * totals->minor_false_sharing, measure_words(report->profile));
    else
        g_string_append(
            text,
            "No thread was seen to lose time to another that used different bytes of its line.");
    if (totals->unsettled_time >= LEAST_UNSETTLED_SHARE * totals->cpu_time)
        g_string_append_printf(
            text, " Lines with %.0f%% of the %s may be shared, but could not be judged.",
            100 * totals->unsettled_time / totals->cpu_time, measure_words(report->profile));
    report->explanation = g_string_free(text, FALSE);
}

static bool found_false_sharing(struct report *report) {
    unsigned count = 0;
    double share = 0;
    EACH_POINTER (struct finding, finding, report->findings) {
        count += finding->kind == SHARING_FALSE;
        share += finding->kind == SHARING_FALSE ? finding->cpu_share : 0;
    }
    if (!count)
        return false;
    report->conclusion = CONCLUSION_FALSE_SHARING;
    report->reason = NULL;
    g_clear_pointer(&report->explanation, g_free);
    g_free(report->headline);
    report->headline = g_strdup_printf("False sharing in %s: %u finding%s, %.*f%% of its %s.",
                                       report->program, count, PLURAL(count), share < 0.095,
                                       100 * MIN(share, 1), measure_words(report->profile));
    return true;
}

bool program_is_unnamed(const struct report *report) {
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
    if (totals->undecoded_samples * 20 > totals->kept_samples &&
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
    /* The program itself is looked at even if nothing in it had to be named. */
    program_is_unnamed(report);
}

/* Enough samples in one input say nothing about another. */
static void doubt_thin_inputs(struct report *report) {
    const GPtrArray *inputs = report->profile->inputs;
    for (guint i = 0; i < inputs->len && !report->doubt; i++) {
        if (report->lines.accompanied_by_input[i + 1] >= LEAST_SAMPLES)
            continue;
        report->doubt = g_strdup_printf("Cannot tell for %s: it has too few samples of threads "
                                        "running at the same time. A report on it alone says why.",
                                        (const char *)inputs->pdata[i]);
        warn(report->warnings, "%s", report->doubt);
    }
}

void conclude(struct report *report) {
    if (nothing_was_sampled(report) || evidence_is_lacking(report))
        report->doubt = g_strconcat(report->headline, " ", report->explanation, NULL);
    else if (report->profile->damage->len)
        report->doubt = g_strdup_printf("Cannot tell: the recording is damaged: %s.",
                                        (char *)report->profile->damage->pdata[0]);
    doubt_thin_inputs(report);
    if (!found_false_sharing(report) && !report->reason)
        conclude_clean(report);
    warn_of_recording(report->warnings, report->profile, report->explanation);
    warn_of_analysis(report);
    /* Missing debug information is worth a warning even where only the code has been read. */
    EACH_POINTER (struct binary, binary, namer_binaries(report->namer)) {
        if (binary && !binary->module->runtime)
            binary_debug(binary);
    }
    warn_of_binaries(report->warnings, report->namer);
}
