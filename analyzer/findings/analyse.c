#include "analyzer/findings/analyse.h"

#include "analyzer/findings/accesses.h"
#include "analyzer/findings/by_type.h"
#include "analyzer/findings/conclusion.h"
#include "analyzer/findings/findings.h"
#include "analyzer/findings/gain.h"
#include "analyzer/findings/latent.h"
#include "analyzer/model/each.h"
#include "common/system/files.h"

static void count_events(struct report *report) {
    struct totals *totals = &report->totals;
    const GArray *events = report->profile->events;
    const uint64_t *counts = report->profile->counts;
    totals->memory_samples = counts[ORIGIN_MEMORY];
    totals->samples =
        counts[ORIGIN_CLOCK] ? counts[ORIGIN_CLOCK] : counts[ORIGIN_MEMORY] + counts[ORIGIN_EVENT];
    totals->hits = counts[ORIGIN_WATCH] + counts[ORIGIN_PROBE];
    EACH_ELEMENT (struct event, event, events) {
        totals->kept_samples += event->weight > 0;
        totals->undecoded_samples += event->weight && event->undecoded;
        totals->store_samples += event->origin == ORIGIN_MEMORY && (event->flags & ACCESS_WRITE);
        totals->sampled_time += event->weight;
        report->process_times[event->thread->process->space] += event->weight;
    }
    if (events->len)
        totals->duration = (double)(g_array_index(events, struct event, events->len - 1).time -
                                    g_array_index(events, struct event, 0).time);
}

/* The name that it was started by, which the kernel may have cut short. */
static const char *name_of(const struct process *process) {
    const char *file = path_basename(process->executable);
    return g_str_has_prefix(file, process->first_name) || strcmp(process->first_name, "exe") == 0
               ? file
               : process->first_name;
}

static void count_threads_and_processes(struct report *report) {
    struct totals *totals = &report->totals;
    totals->threads = report->profile->threads->len;
    EACH_POINTER (struct thread, thread, report->profile->threads) {
        totals->busy_threads += report->evidence->threads.times[thread->index] > 0;
        totals->unsampled_threads += !thread->sampled;
        totals->unsampled_time +=
            (double)(thread->sampled ? thread->missed_time : thread->cpu_time);
    }
    totals->processes = report->profile->processes->len;
    report->program = report->profile->program;
    double most_time = 0;
    EACH_POINTER (struct process, process, report->profile->processes) {
        /* Samples cover neither the kernel nor most of the time before the second thread. */
        double *time = &report->process_times[process->space];
        if (report->profile->measure == MEASURE_TIME)
            *time = MAX(*time, (double)process->status.cpu_time);
        totals->cpu_time += *time;
        if (*time > most_time && *process->executable) {
            most_time = *time;
            report->executable = process->executable;
            report->program = name_of(process);
        }
        totals->collector_time += (double)process->status.collector_time;
    }
}

/* Each process measures what a sample and a hit cost, unless it is short. */
static void total_agent_time(struct report *report) {
    struct totals *totals = &report->totals;
    double sample_time = 0, trap_time = 0, hook_time = 0, measured = 0, watched = 0;
    EACH_POINTER (struct process, process, report->profile->processes) {
        sample_time += (double)process->status.sample_time;
        trap_time += (double)process->status.trap_time;
        hook_time += (double)process->status.hook_time;
        measured += process->status.sample_time > 0;
        watched += process->status.trap_time > 0;
    }
    if (measured > 0 && totals->cpu_time > 0 && report->profile->measure == MEASURE_TIME)
        totals->agent_time = totals->collector_time + hook_time +
                             (double)totals->samples * sample_time / measured +
                             (double)totals->hits * trap_time / MAX(watched, 1);
}

static void count_lines(struct report *report) {
    struct totals *totals = &report->totals;
    totals->lines = report->evidence->lines.all->len;
    totals->concurrent_samples = report->evidence->threads.concurrent_samples;
    EACH_POINTER (struct line, line, report->evidence->lines.all)
        totals->watched_lines += line->hit;
    double fewest =
        LEAST_VISIBLE_SAMPLES * totals->sampled_time / (double)MAX(totals->kept_samples, 1);
    if (totals->kept_samples)
        totals->least_visible_share =
            MIN(MAX(report->verdicts->largest_gap.time, fewest) / totals->cpu_time, 1);
}

struct report *analyse(const struct profile *profile, struct options options) {
    struct report *report = g_new0(struct report, 1);
    report->profile = profile;
    report->namer = namer_new(profile);
    report->options = options;
    report->options.line_size = options.line_size ? options.line_size : profile->line_size;
    report->types = g_ptr_array_new_with_free_func(type_total_free);
    report->latent = NEW_ARRAY(struct latent);
    report->warnings = g_ptr_array_new_with_free_func(g_free);

    report->process_times = g_new0(double, profile->space_count + 1);
    report->evidence = evidence_gather(profile, report->namer, report->options.line_size);
    report->verdicts = verdicts_judge(report->evidence);
    count_events(report);
    count_threads_and_processes(report);
    total_agent_time(report);
    count_lines(report);

    findings_build(report);
    EACH_POINTER (struct finding, finding, report->findings) {
        EACH_POINTER (struct reported_line, line, finding->lines)
            reported_line_find_paths(report->namer, line);
    }
    if (options.latent)
        latent_find(report, &report->evidence->lines);
    if (options.by_type)
        by_type_total(report);
    conclude(report);
    return report;
}

void report_free(struct report *report) {
    g_ptr_array_unref(report->findings);
    g_ptr_array_unref(report->types);
    g_array_unref(report->latent);
    g_ptr_array_unref(report->warnings);
    g_free(report->headline);
    g_free(report->explanation);
    g_free(report->doubt);
    verdicts_free(report->verdicts);
    evidence_free(report->evidence);
    g_free(report->process_times);
    namer_free(report->namer);
    g_free(report);
}

static bool has_gain(const struct report *report, const struct finding *finding) {
    return finding->kind == SHARING_FALSE && finding->cost.shown_by != SHOWN_BY_OWNERSHIP &&
           report->profile->measure == MEASURE_TIME;
}

bool report_wants_gains(const struct report *report) {
    EACH_POINTER (struct finding, finding, report->findings) {
        if (has_gain(report, finding))
            return true;
    }
    return false;
}

void report_estimate_gains(struct report *report, const struct costs_record *costs) {
    EACH_POINTER (struct finding, finding, report->findings) {
        if (has_gain(report, finding))
            finding->gain = gain_estimate(finding, costs, report->evidence->threads.times);
    }
}
