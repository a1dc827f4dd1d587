#include "analyzer/findings/doubt.h"

#include "analyzer/model/each.h"

/* These only choose the wording. */
#define HARDLY_CONCURRENT 0.02
#define MOSTLY_UNSAMPLED 5

PRINTF_LIKE(4)
static bool cannot_tell(struct report *report, const char *reason, const char *why,
                        const char *format, ...) {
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
    const char *obstacle = problems[PROBLEM_NOT_STARTED] ?: problems[PROBLEM_ENDED_IN_DELAY];
    if (obstacle)
        return cannot_tell(report, "not-started", "sampling never started", "The cause: %s.",
                           obstacle);
    if (report->profile->full)
        return false;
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

static bool hardware_samples_are_lacking(struct report *report) {
    const struct totals *totals = &report->totals;
    if (report->profile->measure == MEASURE_EVENTS)
        return cannot_tell(report, "no-addresses",
                           any_has_address(report->profile)
                               ? "the samples are not of loads and stores"
                               : "the samples have no data addresses",
                           "Record with 'perf c2c record' or 'linesman record'. To see which of "
                           "%s's types and fields take the time, add --by type.",
                           report->program);
    if (totals->concurrent_samples < LEAST_CONCURRENT_SAMPLES)
        return cannot_tell(
            report, "too-few-samples",
            "there are too few samples of threads running at the same time",
            "There are %lu, and it takes %d. Record for longer, or at a higher rate.",
            totals->concurrent_samples, LEAST_CONCURRENT_SAMPLES);
    return !totals->store_samples &&
           cannot_tell(
               report, "no-stores", "no stores were sampled",
               "Without them, a line's writers are unknown. Record with 'perf c2c record'.");
}

static bool samples_are_lacking(struct report *report) {
    const struct totals *totals = &report->totals;
    const char *program = report->program;
    if (report->profile->measure != MEASURE_TIME)
        return hardware_samples_are_lacking(report);
    if (totals->threads == 1)
        return cannot_tell(report, "one-thread", "the program had only one thread",
                           "False sharing takes two threads, or two processes that share memory. "
                           "Run %s with more threads.",
                           program);
    if (totals->samples < LEAST_CONCURRENT_SAMPLES &&
        totals->cpu_time > MOSTLY_UNSAMPLED * MAX(totals->sampled_time,
                                                  LEAST_CONCURRENT_SAMPLES * MILLISECOND / 2.0))
        return cannot_tell(
            report, "too-few-samples", "there are too few samples",
            "There are %lu, and it takes %d. Nearly all of the %.2f s of CPU time was in the "
            "kernel, before the second thread or in very short threads, none of which is sampled.",
            totals->samples, LEAST_CONCURRENT_SAMPLES, totals->cpu_time / SECOND);
    if (totals->samples < LEAST_CONCURRENT_SAMPLES)
        return cannot_tell(report, "too-few-samples", "there are too few samples",
                           "There are %lu, and it takes %d from threads that run at the same time. "
                           "Give %s more work, or set LINESMAN_FREQUENCY=4000.",
                           totals->samples, LEAST_CONCURRENT_SAMPLES, program);
    if (totals->busy_threads == 1)
        return cannot_tell(report, "one-thread", "only one thread did any work",
                           "%s had %u threads, but all %lu samples are of one.", program,
                           totals->threads, totals->samples);
    if (totals->concurrent_samples < LEAST_CONCURRENT_SAMPLES) {
        bool hardly =
            (double)totals->concurrent_samples <= HARDLY_CONCURRENT * (double)totals->kept_samples;
        return cannot_tell(report, hardly ? "never-concurrent" : "too-few-samples",
                           hardly ? "the threads never ran at the same time"
                                  : "there are too few samples of threads running at the same time",
                           "In %lu of %lu samples another thread was running on another CPU, and "
                           "it takes %d. Give %s more work and at "
                           "least two idle CPUs, and check its CPU affinity.",
                           totals->concurrent_samples, totals->kept_samples,
                           LEAST_CONCURRENT_SAMPLES, program);
    }
    return false;
}

static bool ended_early(struct report *report) {
    const struct profile *profile = report->profile;
    bool full = profile->full, sandboxed = false;
    EACH_POINTER (struct process, process, profile->processes) {
        full |= process->status.state == PROCESS_SIZE_CAP_REACHED;
        sandboxed |= process->status.state == PROCESS_SANDBOXED;
    }
    if (full)
        return cannot_tell(report, "max-size", "the recording reached max_size and stopped early",
                           "The rest of the run is unjudged. Raise max_size, or choose a part of "
                           "the run with delay and duration.");
    return sandboxed &&
           cannot_tell(report, "sandboxed", "a sandbox ended the recording early",
                       "The rest of the run is unjudged. Allow the agent's system calls and files, "
                       "or run %s without its seccomp filter or other sandbox.",
                       report->program);
}

/* Threads can end before they are sampled. That loses little if most of their like are sampled. */
static double unrepresented_time(const struct report *report) {
    const GPtrArray *threads = report->profile->threads;
    g_autoptr(GHashTable) balances = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double time = 0;
    EACH_POINTER (struct thread, thread, threads) {
        bool brief = thread->end_time && thread->entry && thread->cpu_time < BRIEF_THREAD_TIME;
        double *balance = g_hash_table_lookup(balances, GSIZE_TO_POINTER(thread->entry));
        if (!balance)
            g_hash_table_insert(balances, GSIZE_TO_POINTER(thread->entry),
                                balance = g_new0(double, 1));
        *balance += brief ? (thread->sampled ? 1 : -1) * (double)thread->cpu_time : 0;
        time += (double)(thread->sampled ? thread->missed_time : brief ? 0 : thread->cpu_time);
    }
    EACH_POINTER (struct thread, thread, threads) {
        double *balance = g_hash_table_lookup(balances, GSIZE_TO_POINTER(thread->entry));
        time -= MIN(*balance, 0);
        *balance = 0;
    }
    return time;
}

static bool children_went_unsampled(struct report *report) {
    double time = 0;
    EACH_POINTER (struct process, process, report->profile->processes)
        time += (double)process->status.brief_children_time;
    double share = time / (time + report->totals.cpu_time);
    return share > MOST_UNSEEN_SHARE &&
           cannot_tell(report, "unsampled", "many brief processes went unsampled",
                       "They had %.0f%% of the CPU time. Keep them for longer, or set "
                       "LINESMAN_FREQUENCY=1000 to sample them all.",
                       100 * share);
}

/* Time that has no samples, or whose samples show no accesses, is on no line's record. */
static bool evidence_was_dropped(struct report *report) {
    const struct totals *totals = &report->totals;
    const struct profile *profile = report->profile;
    const char *const *problems = profile->problems;
    const char *blindness = problems[PROBLEM_NO_UNWINDER] ? problems[PROBLEM_NO_UNWINDER]
                                                          : problems[PROBLEM_MEMORY_UNREADABLE];
    if (profile->damage->len)
        return cannot_tell(report, "damaged", "the recording is damaged", "Record %s again.",
                           report->program);
    if (profile->measure != MEASURE_TIME)
        return false;
    if (blindness)
        return cannot_tell(report, "undecoded", "the agent could not read the program's code",
                           "The cause: %s.", blindness);
    if (problems[PROBLEM_NOT_STARTED])
        return cannot_tell(report, "not-started", "a process was not sampled", "The cause: %s.",
                           problems[PROBLEM_NOT_STARTED]);
    if (profile->write_failed)
        return cannot_tell(report, "write-failed", "the recording could not be written whole",
                           "Free some disk space, or set output to another folder.");
    if (problems[PROBLEM_LIMIT_REACHED])
        return cannot_tell(report, "agent-limit", "a process is beyond the agent's limits",
                           "The cause: %s.", problems[PROBLEM_LIMIT_REACHED]);
    if ((double)totals->undecoded_samples > MOST_UNSEEN_SHARE * (double)totals->kept_samples)
        return cannot_tell(
            report, "undecoded", "much of the time is in code that cannot be decoded",
            "%lu of %lu samples are in code without unwind tables, such as a JIT compiler's. If it "
            "is your own, build it without -fno-asynchronous-unwind-tables.",
            totals->undecoded_samples, totals->kept_samples);
    if (children_went_unsampled(report))
        return true;
    double unrepresented = unrepresented_time(report);
    if (unrepresented > MOST_UNSEEN_SHARE * totals->cpu_time)
        return cannot_tell(
            report, "unsampled", "some busy threads went unsampled",
            "%.0f%% of the CPU time was in threads that were too short-lived or had no "
            "buffer. 'linesman doctor' shows the limits on buffers.",
            100 * MIN(unrepresented / totals->cpu_time, 1));
    return (double)profile->lost_samples >
               MOST_UNSEEN_SHARE * (double)(totals->samples + totals->hits) &&
           cannot_tell(report, "lost-samples", "too many samples were lost",
                       "%lu were lost, and %lu kept. Lower the frequency, or leave the agent's "
                       "thread some CPU time.",
                       profile->lost_samples, totals->samples + totals->hits);
}

static char *describe_place(struct report *report, const struct touch *touch) {
    g_autoptr(GArray) frames = namer_frames(report->namer, touch->event->instruction, NULL);
    const struct source_frame *frame = user_frame(frames);
    return frame && frame->function ? g_strdup(frame->function)
           : frame && frame->module ? g_strdup_printf("%s+0x%lx", frame->module, frame->address)
                                    : g_strdup("unknown code");
}

static bool lines_are_unjudged(struct report *report) {
    static const char *const causes[REASON_COUNT] = {
        [REASON_NOT_WATCHED] = "No watchpoint reached them. Run for longer, or raise overhead.",
        [REASON_PARTLY_WATCHED] = "Some of their words or of the other threads went unwatched. Run "
                                  "for longer, or raise overhead.",
        [REASON_OVERLAP_UNKNOWN] = "Threads use different bytes there, but it is not known whether "
                                   "they take turns. Run for longer, or with more idle CPUs.",
        [REASON_LEFT_TOO_SOON] =
            "Threads use different offsets there, but move on before a line can be "
            "watched. More idle CPUs may settle it.",
        [REASON_FEW_SAMPLES] = "Several threads use them, with too few samples to judge each, or "
                               "with accesses whose sizes only the binary can tell. Record for "
                               "longer, supply the binaries, or use 'linesman record'.",
        [REASON_NO_ADDRESS] = "The code overwrites its addresses, and no breakpoint showed them. "
                              "Run for longer, or raise overhead."};
    const struct gap *gap = &report->verdicts->largest_gap;
    const char *refusal = report->profile->problems[PROBLEM_WATCHPOINTS_REFUSED];
    if (refusal && !report->totals.watched_lines)
        return cannot_tell(report, "no-watchpoints", "there were no watchpoints",
                           "Samples alone show only the worst false sharing, and they show none "
                           "here. The cause: %s.",
                           refusal);
    if (gap->time <= MOST_UNJUDGED_SHARE * report->totals.cpu_time ||
        gap->samples < LEAST_VISIBLE_SAMPLES)
        gap = &report->verdicts->thread_gap;
    if (!gap->touch)
        return false;
    g_autofree char *place = describe_place(report, gap->touch);
    return cannot_tell(report, "unconfirmed", "some lines that may matter are unjudged",
                       "They have %.1f%% of the %s, and the costliest is used in %s. %s",
                       100 * report->verdicts->times[VERDICT_UNJUDGED] / report->totals.cpu_time,
                       measure_words(report->profile), place, causes[gap->reason]);
}

bool doubt_find(struct report *report) {
    return nothing_was_sampled(report) || ended_early(report) || samples_are_lacking(report) ||
           evidence_was_dropped(report) || lines_are_unjudged(report);
}
