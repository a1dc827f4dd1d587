#include "common/perf/events.h"

#include "common/arch/arch.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* All events have the sample layout that ring.c reads. */
static int open_event(pid_t tid, struct perf_event_attr *attributes) {
    attributes->size = sizeof *attributes;
    attributes->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
                              PERF_SAMPLE_CPU | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->sample_regs_user = ARCH_PERF_REGISTER_MASK;

    attributes->disabled = 1;
    attributes->exclude_kernel = 1;
    attributes->exclude_hv = 1;
    attributes->use_clockid = 1;
    attributes->clockid = CLOCK_MONOTONIC;
    /* Nobody waits on the rings, so wake-ups would be wasted interrupts. */
    attributes->watermark = 1;
    attributes->wakeup_watermark = UINT32_MAX;
    long fd = syscall(SYS_perf_event_open, attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : (int)fd;
}

int clock_event_open(pid_t tid, uint64_t period) {
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = period,
                                         .sample_stack_user = SAMPLED_STACK_SIZE};
    return open_event(tid, &attributes);
}

int breakpoint_open(pid_t tid, enum breakpoint_kind kind, uint64_t address, bool copies_stack) {
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_BREAKPOINT,
        .sample_period = 1,
        .bp_type = kind == BREAK_ON_ACCESS ? HW_BREAKPOINT_RW : HW_BREAKPOINT_X,
        .bp_addr = address,
        .bp_len = WORD_SIZE,
        .sample_stack_user = copies_stack ? SAMPLED_STACK_SIZE : 0};
    return open_event(tid, &attributes);
}

bool event_start(int event, unsigned count) {
    return ioctl(event, count ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE, count) == 0;
}

bool event_set_period(int event, uint64_t period) {
    return ioctl(event, PERF_EVENT_IOC_PERIOD, &period) == 0;
}

bool event_share_ring(int event, int owner) {
    return ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, owner) == 0;
}
