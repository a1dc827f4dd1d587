#include "common/perf/memory_sources.h"

#include "common/perf/pmu.h"
#include "common/perf/tap.h"
#include "common/system/files.h"
#include "common/system/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define DEFAULT_FREQUENCY 1000
/* IBS samples every kind of operation, and about one in three is an access. */
#define IBS_FREQUENCY_FACTOR 3
#define LEAST_IBS_LATENCY 128
/* 2 asks for the exact instruction. 3 would need a counter that loads cannot use on some models. */
#define PEBS_PRECISION 2
/* SPE takes no frequency. This is about what a thread gets done while it waits for its lines. */
#define SPE_OPERATIONS_A_SECOND 131072000
#define SPE_TRIAL_FREQUENCY 10000
#define LONGEST_TRIAL (10 * MILLISECOND)

static struct perf_event_attr memory_event(const struct settings *settings) {
    struct perf_event_attr event = event_basics();
    event.sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
    event.freq = 1;
    event.sample_freq = settings->frequency ? settings->frequency : DEFAULT_FREQUENCY;
    return event;
}

static bool set_latency(const struct pmu *pmu, const struct settings *settings,
                        struct perf_event_attr *event) {
    char term[32];
    snprintf(term, sizeof term, "ldlat=%u", (unsigned)settings->ldlat);
    return pmu_encode(pmu, term, event);
}

static bool plan_pebs_on(struct plan *plan, const struct pmu *pmu,
                         const struct settings *settings) {
    struct perf_event_attr loads = memory_event(settings), companion = event_basics();
    loads.precise_ip = PEBS_PRECISION;
    struct perf_event_attr stores = loads;
    if (pmu_capability(pmu, "max_precise") < PEBS_PRECISION ||
        !pmu_encode(pmu, "mem-loads", &loads) || !set_latency(pmu, settings, &loads))
        return false;
    /* Where this event exists, loads give no data source unless it leads their group. */
    int leader = pmu_encode(pmu, "mem-loads-aux", &companion)
                     ? plan_add(plan, ROLE_COMPANION, NO_LEADER, companion)
                     : NO_LEADER;
    plan_add(plan, ROLE_MEMORY, leader, loads);
    if (pmu_encode(pmu, "mem-stores", &stores))
        plan_add(plan, ROLE_MEMORY, NO_LEADER, stores);
    return true;
}

static bool plan_pebs(struct plan *plan, const char *root, const struct settings *settings) {
    struct pmu pmus[MOST_CORE_PMUS];
    bool planned = false;
    for (unsigned i = 0, count = pmu_find_cores(root, pmus); i < count; i++)
        planned |= plan_pebs_on(plan, &pmus[i], settings);
    return planned;
}

static bool plan_ibs(struct plan *plan, const char *root, const struct settings *settings) {
    struct pmu pmu;
    struct perf_event_attr event = memory_event(settings);
    if (!pmu_find(root, "ibs_op", &pmu))
        return false;
    event.sample_freq *= IBS_FREQUENCY_FACTOR;
    /* Without the kernel's filter IBS can exclude nothing, and so takes more privilege. */
    event.exclude_kernel = event.exclude_hv = pmu_encode(&pmu, "swfilt", &event);
    if (settings->ldlat >= LEAST_IBS_LATENCY)
        set_latency(&pmu, settings, &event);
    plan_add(plan, ROLE_MEMORY, NO_LEADER, event);
    return true;
}

/* Each kind of core has a PMU of its own, so any of its CPUs will do. */
static uint64_t processor_of(const struct pmu *pmu) {
    char text[256], path[96];
    if (!pmu_read(pmu, ".", "cpumask", text, sizeof text))
        return 0;
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%lu/regs/identification/midr_el1",
             strtoul(text, NULL, 10));
    return file_read(path, text, sizeof text) > 0 ? strtoull(text, NULL, 16) : 0;
}

static bool plan_spe(struct plan *plan, const char *root, const struct settings *settings) {
    struct pmu pmu;
    struct perf_event_attr event = event_basics();
    char terms[96];
    snprintf(terms, sizeof terms, "ts_enable,jitter,load_filter,store_filter,min_latency=%u",
             (unsigned)settings->ldlat);
    if (!pmu_find(root, "arm_spe_0", &pmu) || !pmu_encode(&pmu, terms, &event))
        return false;
    event.sample_period =
        SPE_OPERATIONS_A_SECOND / (settings->frequency ? settings->frequency : DEFAULT_FREQUENCY);
    event.sample_id_all = 1; /* so that each stretch of the area has a time and a CPU */
    plan->events[plan_add(plan, ROLE_SPE, NO_LEADER, event)].processor = processor_of(&pmu);
    return true;
}

enum source memory_source_plan(struct plan *plan, const char *root, const struct settings *settings,
                               char reason[EXPLANATION_SIZE]) {
    static bool (*const planners[SOURCE_END])(struct plan *, const char *,
                                              const struct settings *) = {
        [SOURCE_PEBS] = plan_pebs, [SOURCE_IBS] = plan_ibs, [SOURCE_SPE] = plan_spe};
    for (enum source source = 0; source < SOURCE_END; source++) {
        if ((settings->source == SOURCE_AUTO || settings->source == source) && planners[source] &&
            planners[source](plan, root, settings))
            return source;
    }
    struct pmu pmus[MOST_CORE_PMUS];
    if (settings->source == SOURCE_CLOCK)
        snprintf(reason, EXPLANATION_SIZE, "source is set to clock");
    else if (!pmu_find_cores(root, pmus))
        snprintf(reason, EXPLANATION_SIZE, "this machine has no PMU, like most VMs");
    else
        snprintf(reason, EXPLANATION_SIZE, "this machine's PMU does not offer %s",
                 settings->source == SOURCE_AUTO ? "memory samples"
                                                 : source_title(settings->source));
    return SOURCE_CLOCK;
}

/* Some hypervisors accept the events and never deliver them, or deliver them without addresses. */
static bool delivers(struct tap *tap) {
    /* Fresh pages, so that some loads are slow enough for the latency threshold. */
    enum { WORDS = 32 * KIB };
    uint64_t *words = mmap(NULL, WORDS * sizeof *words, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (words == MAP_FAILED)
        return false;
    bool delivered = false;
    struct raw_sample sample;
    uint64_t lost = 0, deadline = clock_read(CLOCK_THREAD_CPUTIME_ID) + LONGEST_TRIAL;
    /* The clock gives 0 if it cannot be read. */
    while (!delivered && clock_read(CLOCK_THREAD_CPUTIME_ID) - 1 < deadline) {
        for (unsigned i = 0; i < WORDS; i++)
            __atomic_fetch_add(&words[i], 1, __ATOMIC_RELAXED);
        tap_flush(tap);
        while (!delivered && tap_take(tap, &sample, &lost))
            delivered = sample.origin == ORIGIN_MEMORY && sample.perf.address;
    }
    munmap(words, WORDS * sizeof *words);
    return delivered;
}

static bool is_older(const char *kernel, unsigned long major, unsigned long minor) {
    char *rest;
    unsigned long first = strtoul(kernel, &rest, 10);
    return *rest == '.' &&
           (first < major || (first == major && strtoul(rest + 1, NULL, 10) < minor));
}

void memory_source_explain(enum source source, const struct perf_event_attr *event,
                           const char *kernel, enum refused_step step, int error,
                           char reason[EXPLANATION_SIZE]) {
    char cause[EXPLANATION_SIZE];
    if (!error)
        snprintf(cause, sizeof cause, "it opens but delivers no samples, as in some VMs");
    /* The kernel checks privilege first, and more of it would not help. */
    else if (source == SOURCE_IBS && (error == EINVAL || error == EACCES) && is_older(kernel, 6, 2))
        snprintf(cause, sizeof cause,
                 "sampling one thread with it needs Linux 6.2, and this is %.*s",
                 (int)strspn(kernel, "0123456789."), kernel);
    else if (error == EACCES && !event->exclude_kernel)
        snprintf(cause, sizeof cause,
                 "this kernel cannot keep it to user code, so it needs CAP_PERFMON or: sudo sysctl "
                 "kernel.perf_event_paranoid=1");
    else if (error == EACCES || error == EPERM)
        refusal_explain(step, error, cause);
    else
        snprintf(cause, sizeof cause, "the kernel refuses its events: %s", error_text(error));
    snprintf(reason, EXPLANATION_SIZE, "%s is present, but %.360s", source_title(source), cause);
}

enum source memory_source_choose(struct plan *plan, const struct settings *settings,
                                 char reason[EXPLANATION_SIZE]) {
    struct plan trial = *plan;
    if (!trial.count)
        plan_add_clock(&trial, NO_LEADER, SAMPLED_STACK_SIZE);
    const struct planned_event *first = &trial.events[trial.count];
    enum source source = memory_source_plan(&trial, PMU_DIRECTORY, settings, reason);
    if (source == SOURCE_CLOCK)
        return source;
    if (source == SOURCE_SPE) {
        /* The kernel cannot raise its rate to suit a short loop, as it does for the others. */
        struct settings eager = *settings;
        eager.frequency = SPE_TRIAL_FREQUENCY;
        eager.ldlat = 1;
        trial.count--;
        plan_spe(&trial, PMU_DIRECTORY, &eager);
    }
    struct tap tap;
    enum refused_step step;
    int error = tap_open(&tap, &trial, 0, SECOND, false, &step);
    bool works = !error && delivers(&tap);
    tap_close(&tap);
    if (!works) {
        char kernel[80] = "";
        file_read("/proc/sys/kernel/osrelease", kernel, sizeof kernel);
        memory_source_explain(source, &first->attributes, kernel, error ? step : tap.left_out_step,
                              error ? -error : tap.left_out_error, reason);
        return SOURCE_CLOCK;
    }
    snprintf(reason, EXPLANATION_SIZE,
             settings->source == SOURCE_AUTO ? "it is the best that works here"
                                             : "source is set to it");
    return memory_source_plan(plan, PMU_DIRECTORY, settings, reason);
}
