#include "analyzer/analysis/conclusion.h"

#include "analyzer/model/each.h"

/* With fewer, a line that takes a twentieth of the time could easily go unsampled. */
#define LEAST_SAMPLES 100
#define LEAST_ACCOMPANIED_PART 0.02
#define MOST_UNSETTLED_SHARE 0.1
#define MOSTLY_UNSAMPLED 5
#define MOST_DAMAGE_LISTED 5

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
    char *const *problems = report->profile->problems;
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
    return !report->totals.threads &&
           cannot_tell(report, "too-few-samples", "no samples were written",
                       "That is usual if %s has only one thread and no shared memory, and is still "
                       "running, was killed or took under a millisecond. Otherwise see what the "
                       "agent printed, and whether enabled is true.",
                       program);
}

static bool evidence_is_lacking(struct report *report) {
    const struct totals *totals = &report->totals;
    const char *program = report->program;
    char *const *problems = report->profile->problems;
    if (report->profile->source != SOURCE_OF_ACCESSES)
        return cannot_tell(report, "no-addresses",
                           "this version reads only instruction addresses from a perf.data",
                           "To see which of %s's types and fields take the time, add --by type.",
                           program);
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
        bool hardly =
            (double)totals->accompanied_samples <= LEAST_ACCOMPANIED_PART * (double)totals->samples;
        return cannot_tell(report, hardly ? "never-concurrent" : "too-few-samples",
                           hardly ? "the threads never ran at the same time"
                                  : "there are too few samples of threads running at the same time",
                           "In %lu of %lu samples another thread was running on another CPU, and "
                           "it takes %d. Give %s more work and at "
                           "least two idle CPUs, and check its CPU affinity.",
                           totals->accompanied_samples, totals->samples, LEAST_SAMPLES, program);
    }
    const char *blindness = problems[PROBLEM_NO_UNWINDER] ? problems[PROBLEM_NO_UNWINDER]
                                                          : problems[PROBLEM_MEMORY_UNREADABLE];
    if (blindness)
        return cannot_tell(report, "undecoded", "the agent could not read the program's code",
                           "The cause: %s.", blindness);
    if (totals->undecoded_samples * 3 > totals->samples)
        return cannot_tell(
            report, "undecoded", "much of the time is in code that cannot be decoded",
            "%lu of %lu samples are in code without unwind tables, such as a JIT compiler's. If it "
            "is your own, build it without -fno-asynchronous-unwind-tables.",
            totals->undecoded_samples, totals->samples);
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
                    "%u cache line%s, of which watchpoints checked %u, the costliest first, and %u "
                    "had more than one user. ",
                    totals->accompanied_samples, totals->samples, totals->lines,
                    PLURAL(totals->lines), totals->watched_lines, totals->shared_lines);
    if (totals->minor_false_sharing >= 0.0005)
        g_string_append_printf(text,
                               "False sharing too small to list takes %.1f%% of the CPU time; "
                               "--min-share 0 shows what has five samples or more.",
                               100 * totals->minor_false_sharing);
    else
        g_string_append(
            text,
            "No thread lost measurable time to another that used different bytes of its line.");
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
    report->headline =
        g_strdup_printf("False sharing in %s: %u finding%s, %.*f%% of its CPU time.",
                        report->program, count, PLURAL(count), share < 0.095, 100 * MIN(share, 1));
    return true;
}

PRINTF_LIKE(2) static void warn(struct report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(report->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void warn_of_binaries(struct report *report) {
    const GPtrArray *modules = report->profile->modules;
    /* The program itself is looked at even if nothing in it had to be named. */
    for (guint i = 1; i < modules->len; i++) {
        if (g_strcmp0(((struct module *)modules->pdata[i])->path, report->executable) == 0)
            namer_binary(report->namer, location_make(i, 0));
    }
    EACH_POINTER (struct binary, binary, namer_binaries(report->namer)) {
        const char *path = binary ? binary->module->path : "";
        if (path[0] != '/' || (binary->state == BINARY_SYMBOLS_ONLY && binary->module->runtime))
            continue;
        if (binary->state == BINARY_SYMBOLS_ONLY)
            warn(report,
                 "%s has no debug information, so its fields and source lines cannot be named. "
                 "Build it with -g, or install its debug symbols.",
                 path);
        else if (binary->state == BINARY_ZSTD_DEBUG_INFO)
            warn(report,
                 "%s has zstd-compressed debug information, which this libdw cannot read. Build it "
                 "with -gz=zlib.",
                 path);
        else if (binary->state == BINARY_MISSING)
            warn(report, "%s is missing or unreadable, so nothing in it is named.", path);
        else if (binary->state == BINARY_CHANGED)
            warn(
                report,
                "%s has been rebuilt since the recording, so nothing in it is named. Record again.",
                path);
    }
}

static void warn_of_endings(struct report *report) {
    bool ended[PROCESS_SANDBOXED + 1] = {[PROCESS_SIZE_CAP_REACHED] = report->profile->full};
    EACH_POINTER (struct process, process, report->profile->processes) {
        if (process->status.state < COUNT_OF(ended))
            ended[process->status.state] = true;
    }
    if (ended[PROCESS_SIZE_CAP_REACHED])
        warn(report, "The recording reached max_size and stopped early.");
    else if (ended[PROCESS_RECORDING])
        warn(report, "A process is still running, was killed or called exec, so up to a quarter of "
                     "a second of it is missing.");
    if (ended[PROCESS_DURATION_REACHED])
        warn(report, "The recording stopped when its duration was over.");
    if (ended[PROCESS_SANDBOXED])
        warn(report, "The recording stopped when the program installed a seccomp filter that "
                     "forbids the agent's system calls.");
}

static void warn_of_gaps(struct report *report) {
    static const char *const effects[PROBLEM_END] = {
        [PROBLEM_SAMPLING_REFUSED] = "Some threads could not be sampled",
        [PROBLEM_WATCHPOINTS_REFUSED] = "Some lines could not be watched",
        [PROBLEM_NO_UNWINDER] = "Instructions could not be decoded",
        [PROBLEM_MEMORY_UNREADABLE] = "Instructions could not be decoded",
        [PROBLEM_WRITE_FAILED] = "Samples are missing",
        [PROBLEM_NOT_STARTED] = "A process was not sampled",
        [PROBLEM_HEAP_UNSEEN] = "Heap blocks are not named"};
    const struct profile *profile = report->profile;
    const struct totals *totals = &report->totals;
    for (guint i = 0; i < MIN(profile->damage->len, MOST_DAMAGE_LISTED); i++)
        warn(report, "The recording is incomplete: %s.", (char *)profile->damage->pdata[i]);
    if (profile->damage->len > MOST_DAMAGE_LISTED)
        warn(report, "%u more of its files are damaged.",
             profile->damage->len - MOST_DAMAGE_LISTED);
    for (int problem = 0; problem < PROBLEM_END; problem++) {
        const char *cause = profile->problems[problem];
        if (cause && effects[problem] &&
            !(report->explanation && strstr(report->explanation, cause)))
            warn(report, "%s: %s.", effects[problem], cause);
    }
    if (totals->undecoded_samples * 20 > totals->samples &&
        g_strcmp0(report->reason, "undecoded") != 0)
        warn(report,
             "%lu of %lu samples are in code without unwind tables, which cannot be decoded.",
             totals->undecoded_samples, totals->samples);
    if (report->options.line_size > profile->line_size)
        warn(report, "Watchpoints covered 64 bytes at a time, so only the worst sharing between "
                     "two such halves is found. Record with --line-size 128.");
    if (totals->lost_samples)
        warn(report, "%lu sample%s lost.", totals->lost_samples,
             totals->lost_samples == 1 ? " was" : "s were");
    if (totals->unsampled_threads)
        warn(report,
             "%u of %u threads went unsampled, being idle, short-lived or without a buffer. They "
             "were seen to use %.0f ms of CPU time.",
             totals->unsampled_threads, totals->threads, totals->unsampled_time / MILLISECOND);
}

void conclude(struct report *report) {
    if (!found_false_sharing(report) && !nothing_was_sampled(report) &&
        !evidence_is_lacking(report))
        conclude_clean(report);
    warn_of_gaps(report);
    warn_of_endings(report);
    warn_of_binaries(report);
}
