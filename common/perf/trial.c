#include "common/perf/trial.h"

#include "common/perf/calls.h"
#include "common/perf/memory_sources.h"
#include "common/perf/tap.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLS_TRIED (CALLS_ALL & ~CALLS_USUAL)

/* Makes the calls of `groups` in a child, or of those just `only`. */
static bool survives(unsigned groups, const struct call *only) {
    /* A child without an exit signal is invisible to SIGCHLD handlers and to plain wait(). */
    long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0) {
        /* No core dump, even if prctl() is what kills. A limit of 1 also stops one to a pipe. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
        prctl(PR_SET_DUMPABLE, 0);
        /* With these arguments each fails, or does nothing. */
        for (const struct call *call = AGENT_CALLS; call->name; call++) {
            if ((call->group & groups) && (!only || call == only))
                syscall(call->number, -1, PERF_EVENT_IOC_ENABLE, 0, 0, 0, 0);
        }
        syscall(SYS_exit_group, 0);
    }
    int status = 0;
    return child < 0 || waitpid((pid_t)child, &status, __WALL) != child || !WIFSIGNALED(status);
}

static struct {
    bool done, filtered;
    unsigned fatal_groups;
} trial;

static void try_once(void) {
    if (trial.done)
        return;
    trial.done = true;
    trial.filtered = process_may_be_filtered();
    if (!trial.filtered)
        return;
    unsigned suspects = survives(CALLS_TRIED, NULL) ? 0 : CALLS_TRIED;
    for (unsigned group = 1; group <= suspects; group <<= 1) {
        if ((group & suspects) && !survives(group, NULL))
            trial.fatal_groups |= group;
    }
    calls_note_filter(trial.fatal_groups);
}

static bool all_survive(unsigned groups, char explanation[EXPLANATION_SIZE]) {
    try_once();
    groups &= trial.fatal_groups;
    if (!groups)
        return true;
    const struct call *culprit = AGENT_CALLS;
    while (culprit[1].name && (!(culprit->group & groups) || survives(groups, culprit)))
        culprit++;
    refusal_explain_filter(culprit->name, explanation);
    return false;
}

bool file_calls_work(char explanation[EXPLANATION_SIZE]) {
    return all_survive(CALLS_TO_BEGIN, explanation);
}

bool system_calls_work(char explanation[EXPLANATION_SIZE]) {
    if (!all_survive(CALLS_NEEDED, explanation))
        return false;
    if (syscall(SYS_close_range, ~0U, ~0U, 0) == 0)
        return true;
    if (trial.filtered)
        refusal_explain_filter("close_range", explanation);
    else
        snprintf(explanation, EXPLANATION_SIZE,
                 "this kernel lacks close_range; use Linux 5.9 or later");
    return false;
}

bool sampling_works(char explanation[EXPLANATION_SIZE]) {
    struct ring ring = {0};
    bool works = system_calls_work(explanation) && ring_start_alone(&ring, SECOND, explanation);
    ring_unmap(&ring);
    return works;
}

bool ring_start_alone(struct ring *ring, uint64_t period, char explanation[EXPLANATION_SIZE]) {
    struct plan plan = {0};
    struct tap tap;
    enum refused_step step;
    plan_add_clock(&plan, NO_LEADER, SAMPLED_STACK_SIZE);
    int error = tap_open(&tap, &plan, 0, period, true, &step);
    tap_close_descriptors(&tap);
    *ring = tap.ring;
    ring->plan = NULL;
    if (error)
        refusal_explain(step, -error, explanation);
    return !error;
}

bool named_source_works(const struct settings *settings, char explanation[EXPLANATION_SIZE]) {
    char reason[EXPLANATION_SIZE];
    if (settings->source <= SOURCE_CLOCK ||
        memory_source_choose(&(struct plan){0}, settings, reason) != SOURCE_CLOCK)
        return true;
    snprintf(explanation, EXPLANATION_SIZE,
             "source is %s, but %.320s; with source = auto the clock is used instead",
             source_name(settings->source), reason);
    return false;
}
