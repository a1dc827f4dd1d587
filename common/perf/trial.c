#include "common/perf/trial.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALL(name)                                                                                 \
    { #name, SYS_##name }

/* The unusual ones among the agent's calls. */
static const struct {
    const char *name;
    long number;
} CALLS[] = {CALL(perf_event_open), CALL(ioctl),  CALL(process_vm_readv), CALL(close_range),
             CALL(tgkill),          CALL(capget), CALL(symlinkat)};

static bool survives(size_t first, size_t end) {
    /* A child without an exit signal is invisible to SIGCHLD handlers and to plain wait(). */
    long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        /* With these arguments each fails, or does nothing. */
        for (size_t i = first; i < end; i++)
            syscall(CALLS[i].number, -1, PERF_EVENT_IOC_ENABLE, 0, 0, 0, 0);
        syscall(SYS_exit_group, 0);
    }
    int status = 0;
    return child < 0 || waitpid((pid_t)child, &status, __WALL) != child || !WIFSIGNALED(status);
}

bool system_calls_work(char explanation[EXPLANATION_SIZE]) {
    bool filtered = process_is_filtered();
    if (filtered && !survives(0, COUNT_OF(CALLS))) {
        size_t culprit = 0;
        while (culprit + 1 < COUNT_OF(CALLS) && survives(culprit, culprit + 1))
            culprit++;
        refusal_explain_filter(CALLS[culprit].name, explanation);
        return false;
    }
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
    int event = clock_event_open(0, period);
    int error = event < 0 ? event : ring_map(ring, event);
    enum refused_step step = event < 0 ? REFUSED_EVENT : error ? REFUSED_RING : REFUSED_CONTROL;
    if (!error && !event_start(event, ring_capacity(ring))) {
        error = -errno;
        ring_unmap(ring);
    }
    if (event >= 0)
        close(event);
    if (error)
        refusal_explain(step, -error, explanation);
    return !error;
}
