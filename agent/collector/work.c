#include "agent/collector/work.h"

#include "agent/base/pages.h"
#include "agent/collector/samples.h"
#include "agent/plan/ticks.h"
#include "agent/threads/census.h"
#include "common/perf/branch_source.h"
#include "common/perf/counters.h"
#include "common/perf/memory_sources.h"

/* With a tick added, a killed process loses less than a quarter of a second. */
#define FLUSH_INTERVAL (150 * MILLISECOND)

struct work {
    struct subject *subject;
    uint64_t start_time, next_flush, earlier_collector_time;
    bool sampling, unwritten, orphaned;
    struct output output;
    struct address_map map;
    struct roster roster;
    struct rounds rounds;
    struct functions functions;
    struct census census;
};

static void choose_events(struct work *work) {
    char reason[EXPLANATION_SIZE];
    struct plan *plan = &work->roster.plan;
    const struct settings *settings = &work->subject->settings;
    if (!counters_choose(plan, settings->events, subject_stack_size(work->subject), reason))
        output_problem(&work->output, PROBLEM_COUNTERS_REFUSED, reason);
    readings_describe_counters(plan, &work->output);
    enum source source = memory_source_choose(plan, settings, reason);
    if (settings->branches != CHOICE_NO)
        branch_source_choose(plan, settings->frequency);
    output_add(&work->output, &work->output.process,
               &(struct record){RECORD_SOURCE, .source = {source, bytes_of(reason)}});
}

struct work *work_create(struct subject *subject) {
    struct work *work = pages_map_unforked(sizeof *work);
    if (!work || !output_init(&work->output, subject)) {
        pages_unmap(work, sizeof *work);
        return NULL;
    }
    work->subject = subject;
    work->earlier_collector_time = subject->totals.collector_time;
    work->roster.subject = subject;
    work->roster.output = &work->output;
    work->roster.map = &work->map;
    address_map_init(&work->map, &work->output);
    choose_events(work);
    roster_plan_for_crowds(&work->roster);
    rounds_init(&work->rounds, &work->roster, &work->functions);
    if (!subject->has_unwinder)
        output_problem(&work->output, PROBLEM_NO_UNWINDER,
                       "cannot load " LIBUNWIND_PATH "; install the package libunwind8");
    if (!subject->settings.heap || !subject->sees_heap)
        output_problem(&work->output, PROBLEM_HEAP_UNSEEN,
                       subject->settings.heap ? "another allocator comes before the agent; if it "
                                                "is preloaded, list libagent.so first"
                                              : "heap is set to false");
    return work;
}

void work_destroy(struct work *work) {
    roster_deinit(&work->roster);
    shared_mappings_deinit(&work->map.shared);
    output_deinit(&work->output);
    pages_unmap(work, sizeof *work);
}

bool work_admit_threads(struct work *work) {
    return work->sampling && roster_admit(&work->roster);
}

bool work_is_orphaned(const struct work *work) {
    return work->orphaned;
}

static unsigned drain(struct work *work) {
    struct roster *roster = &work->roster;
    struct ring *early = &work->subject->early_ring;
    unsigned count = 0;
    for (struct tracee *tracee = roster->tracees; tracee < roster->tracees + roster->end;
         tracee++) {
        if (early->control && tracee->tid == work->subject->pid) {
            unsigned taken = samples_drain(&(struct tap){.ring = *early}, tracee, &work->rounds);
            if (taken >= ring_capacity(early) && roster->closing)
                output_problem(&work->output, PROBLEM_ONLY_FIRST_SAMPLES,
                               "a process had one thread, and so kept only its first samples; "
                               "record with branches = true");
            count += taken;
            tracee->sampled = true;
            ring_unmap(early);
        }
        /* A thread without clock samples has hardly run, or was flushed as it left its CPU. */
        if (ring_has_data(&tracee->tap.ring))
            tap_flush(&tracee->tap);
        count += samples_drain(&tracee->tap, tracee, &work->rounds);
        if (tracee->ended || roster->closing)
            samples_read_totals(roster, tracee);
    }
    if (work->functions.unreadable)
        output_problem(&work->output, PROBLEM_MEMORY_UNREADABLE,
                       "process_vm_readv is forbidden; allow it in the seccomp filter");
    return count;
}

static void tell_of_limits(struct work *work) {
    const char *limit =
        work->census.overflowed ? "it has too many threads to follow"
        : work->subject->suspended
            ? "sampling was suspended because of its changes of namespace or privilege"
        : modules_overflowed          ? "it has loaded too many libraries"
        : work->map.shared.incomplete ? "its shared mappings could not all be read"
                                      : NULL;
    if (limit)
        output_problem(&work->output, PROBLEM_LIMIT_REACHED, limit);
    if (work->subject->missed_blocks)
        output_problem(&work->output, PROBLEM_HEAP_UNSEEN,
                       "a process was one of many like it, so its heap was tracked only from its "
                       "second thread on; set frequency to track every process from its start");
}

static void flush(struct work *work, uint64_t now) {
    struct subject *subject = work->subject;
    struct totals *totals = &subject->totals;
    roster_flush(&work->roster);
    totals->collector_time = work->earlier_collector_time + clock_read(CLOCK_THREAD_CPUTIME_ID);
    if (subject->offspring)
        totals->brief_children_time += atomic_exchange(&subject->offspring->unsampled_time, 0);
    uint64_t cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    uint64_t not_ours = totals->collector_time + totals->cpu_time_before;
    /* This stands unless the next collector can write a later status. */
    bool confined = subject->confined && subject->state == PROCESS_RECORDING;
    enum process_state state = confined ? PROCESS_SANDBOXED : subject->state;
    struct record status = {
        RECORD_STATUS,
        .status = {now, state, cpu_time - MIN(cpu_time, not_ours), totals->collector_time,
                   totals->lost_samples, work->rounds.planner.trap_time, totals->written,
                   subject->budget.sample_cost, totals->hook_time, totals->brief_children_time}};
    output_add(&work->output, &work->output.process, &status);
    output_flush(&work->output, &work->output.process);
    work->unwritten = false;
    /* Often at first, since many programs crash or exec within moments. */
    work->next_flush = now + MIN(now - work->start_time + SHORTEST_TICK, FLUSH_INTERVAL);
}

static void start_sampling(struct work *work, uint64_t now) {
    struct subject *subject = work->subject;
    work->sampling = true;
    work->unwritten = true;
    work->start_time = now;
    work->next_flush = now + SHORTEST_TICK;
    if (subject->settings.delay && !subject->totals.samples)
        subject->totals.cpu_time_before = clock_read(CLOCK_PROCESS_CPUTIME_ID);
}

static uint64_t tick_length(const struct work *work, uint64_t now, bool sampling) {
    bool is_busy = sampling && !budget_is_settled(&work->subject->budget);
    uint64_t length =
        MIN(is_busy ? BUSY_TICK : CALM_TICK, rounds_tick_length(&work->rounds, now, sampling));
    length = MIN(length, MAX(now - work->start_time, SHORTEST_TICK));
    uint64_t period = budget_period(&work->subject->budget);
    return MIN(length, period * ring_capacity_for(&work->roster.plan, period, RING_SIZE) / 2);
}

static uint64_t next_tick(const struct work *work, uint64_t now, bool sampling) {
    uint64_t next = time_now() + tick_length(work, now, sampling);
    uint64_t due_time = rounds_due_time(&work->rounds);
    return due_time && due_time < next + MILLISECOND ? due_time : next;
}

uint64_t work_tick(struct work *work, bool last) {
    struct subject *subject = work->subject;
    uint64_t now = time_now();
    uint64_t due_time = rounds_due_time(&work->rounds);
    /* This must be brief, or it would hold up a thread just as a whole tick does. */
    if (due_time && now >= due_time && !last) {
        rounds_start_due(&work->rounds, now);
        return next_tick(work, now, true);
    }
    work->orphaned = !census_take(&work->census, now);
    last |= work->orphaned;
    if (now < subject->sampling_starts) {
        host_threads_free_ended();
        if (last && subject->suspended) {
            tell_of_limits(work);
            flush(work, now);
        }
        return last ? 0 : MIN(subject->sampling_starts, now + CALM_TICK);
    }
    if (!work->sampling)
        start_sampling(work, now);
    if (now >= subject->sampling_ends && subject->state == PROCESS_RECORDING)
        subject->state = PROCESS_DURATION_REACHED;
    last |= subject->state != PROCESS_RECORDING;

    address_map_tick(&work->map);
    work->roster.closing = last;
    roster_tick(&work->roster, now);
    rounds_follow_threads(&work->rounds, now);
    unsigned samples = drain(work);
    rounds_close(&work->rounds, now, last);
    tell_of_limits(work);
    roster_reap(&work->roster);
    work->unwritten |= samples || work->output.threads.records ||
                       (subject->offspring && subject->offspring->unsampled_time);
    if (last || (work->unwritten && now >= work->next_flush))
        flush(work, now);
    if (last)
        return 0;
    budget_tick(&subject->budget, now);
    roster_adjust_clocks(&work->roster);
    rounds_open(&work->rounds, now);
    return next_tick(work, now, samples);
}
