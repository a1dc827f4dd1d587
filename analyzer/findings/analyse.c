#include "analyzer/findings/analyse.h"

#include "analyzer/evidence/sampled_lines.h"
#include "analyzer/findings/accesses.h"
#include "analyzer/findings/by_type.h"
#include "analyzer/findings/conclusion.h"
#include "analyzer/findings/findings.h"
#include "analyzer/findings/latent.h"
#include "analyzer/model/each.h"
#include "common/system/files.h"

static void count_events(struct report *report, struct cpu_times *times) {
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
        times->by_thread[event->thread->index] += event->weight;
        times->by_space[event->thread->process->space] += event->weight;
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

static void count_threads_and_processes(struct report *report, struct cpu_times *times) {
    struct totals *totals = &report->totals;
    totals->threads = report->profile->threads->len;
    EACH_POINTER (struct thread, thread, report->profile->threads) {
        totals->busy_threads += times->by_thread[thread->index] > 0;
        totals->unsampled_threads += !thread->sampled;
        totals->unsampled_time += thread->sampled ? 0 : (double)thread->cpu_time;
    }
    totals->processes = report->profile->processes->len;
    report->program = report->profile->program;
    double most_time = 0;
    EACH_POINTER (struct process, process, report->profile->processes) {
        /* Samples cover neither the kernel nor most of the time before the second thread. */
        double *time = &times->by_space[process->space];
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
    double sample_time = 0, trap_time = 0, measured = 0, watched = 0;
    EACH_POINTER (struct process, process, report->profile->processes) {
        sample_time += (double)process->status.sample_time;
        trap_time += (double)process->status.trap_time;
        measured += process->status.sample_time > 0;
        watched += process->status.trap_time > 0;
    }
    if (measured > 0 && totals->cpu_time > 0 && report->profile->measure == MEASURE_TIME)
        totals->agent_time = totals->collector_time +
                             (double)totals->samples * sample_time / measured +
                             (double)totals->hits * trap_time / MAX(watched, 1);
}

static double time_if_written(const struct line *line) {
    double time = 0;
    bool written = false;
    EACH_ELEMENT (struct touch, touch, line->touches) {
        time += touch->accompanied ? touch->weight : 0;
        written |= touch->flags & ACCESS_WRITE;
    }
    return written ? time : 0;
}

static GArray *measure_lines(struct report *report, const struct lines *lines,
                             const struct cpu_times *times) {
    struct totals *totals = &report->totals;
    GArray *contentions = NEW_ARRAY(struct contention);
    g_array_set_clear_func(contentions, contention_clear);
    totals->lines = lines->all->len;
    totals->accompanied_samples = lines->accompanied_samples;
    EACH_POINTER (struct line, line, lines->all) {
        totals->watched_lines += line->hit;
        totals->shared_lines += line->shared;
        if (line->shared ? !contention_measure(line, times->by_thread, contentions)
                         : line->fleeting && !line->hit)
            totals->unsettled_time += time_if_written(line);
    }
    return contentions;
}

struct report *analyse(const struct profile *profile, struct options options) {
    struct report *report = g_new0(struct report, 1);
    report->profile = profile;
    report->namer = namer_new(profile);
    report->options = options;
    report->options.line_size = options.line_size ? options.line_size : profile->line_size;
    report->types = g_ptr_array_new_with_free_func(type_total_free);
    report->latent = NEW_ARRAY(struct latent);
    report->costs = profile->costs;
    report->warnings = g_ptr_array_new_with_free_func(g_free);

    struct cpu_times times = {g_new0(double, profile->threads->len + 1),
                              g_new0(double, profile->space_count + 1)};
    count_events(report, &times);
    count_threads_and_processes(report, &times);
    total_agent_time(report);

    report->lines = lines_collect(profile, report->namer, report->options.line_size);
    sampled_lines_review(&report->lines);
    GArray *contentions = measure_lines(report, &report->lines, &times);
    findings_build(report, contentions, &times);
    EACH_POINTER (struct finding, finding, report->findings) {
        EACH_POINTER (struct reported_line, line, finding->lines)
            reported_line_find_paths(report->namer, line);
    }
    if (options.latent)
        latent_find(report, &report->lines);
    if (options.by_type)
        by_type_total(report);
    conclude(report);

    g_array_unref(contentions);
    g_free(times.by_thread);
    g_free(times.by_space);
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
    lines_clear(&report->lines);
    namer_free(report->namer);
    g_free(report);
}
