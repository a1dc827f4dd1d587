#include "common/perf/trial.h"

#include "common/perf/memory_sources.h"
#include "common/perf/tap.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALL(name)                                                                                 \
    { #name, SYS_##name }

struct call {
    const char *name;
    long number;
};

/* Those of the agent's calls that a program may well do without. */
static const struct call FILE_CALLS[] = {CALL(mkdirat),   CALL(symlinkat), CALL(unlinkat),
                                         CALL(renameat),  CALL(fchmod),    CALL(fchmodat),
                                         CALL(ftruncate), CALL(ppoll),     CALL(getcwd)};
static const struct call SAMPLING_CALLS[] = {
    CALL(perf_event_open), CALL(ioctl),    CALL(process_vm_readv),
    CALL(close_range),     CALL(tgkill),   CALL(capget),
    CALL(getdents64),      CALL(pwrite64), CALL(sched_getaffinity),
    CALL(getresuid),       CALL(getresgid)};

static bool survives(const struct call *calls, size_t count) {
    /* A child without an exit signal is invisible to SIGCHLD handlers and to plain wait(). */
    long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        /* With these arguments each fails, or does nothing. */
        for (size_t i = 0; i < count; i++)
            syscall(calls[i].number, -1, PERF_EVENT_IOC_ENABLE, 0, 0, 0, 0);
        syscall(SYS_exit_group, 0);
    }
    int status = 0;
    return child < 0 || waitpid((pid_t)child, &status, __WALL) != child || !WIFSIGNALED(status);
}

static bool all_survive(const struct call *calls, size_t count,
                        char explanation[EXPLANATION_SIZE]) {
    if (survives(calls, count))
        return true;
    size_t culprit = 0;
    while (culprit + 1 < count && survives(&calls[culprit], 1))
        culprit++;
    refusal_explain_filter(calls[culprit].name, explanation);
    return false;
}

bool file_calls_work(char explanation[EXPLANATION_SIZE]) {
    return !process_is_filtered() || all_survive(FILE_CALLS, COUNT_OF(FILE_CALLS), explanation);
}

bool system_calls_work(char explanation[EXPLANATION_SIZE]) {
    bool filtered = process_is_filtered();
    if (filtered && !all_survive(SAMPLING_CALLS, COUNT_OF(SAMPLING_CALLS), explanation))
        return false;
    if (syscall(SYS_close_range, ~0U, ~0U, 0) == 0)
        return true;
    if (filtered)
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
