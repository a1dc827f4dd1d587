#include "common/perf/events.h"

#include "common/arch/arch.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct perf_event_attr event_basics(void) {
    /* Nobody waits on the rings, so wake-ups would be wasted interrupts. */
    return (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                    .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
                                                   PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
                                                   PERF_SAMPLE_CPU,
                                    .disabled = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC,
                                    .watermark = 1,
                                    .wakeup_watermark = UINT32_MAX};
}

struct perf_event_attr event_with_registers(uint32_t stack_size) {
    struct perf_event_attr event = event_basics();
    event.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    event.sample_regs_user = ARCH_PERF_REGISTER_MASK;
    event.sample_stack_user = stack_size;
    return event;
}

int event_open(const struct perf_event_attr *event, pid_t tid, int leader) {
    struct perf_event_attr copy = *event; /* the kernel may write to it */
    long fd = syscall(SYS_perf_event_open, &copy, tid, -1, leader, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : (int)fd;
}

struct perf_event_attr breakpoint_event(enum breakpoint_kind kind, uint64_t address,
                                        uint32_t stack_size) {
    struct perf_event_attr event = event_with_registers(stack_size);
    event.type = PERF_TYPE_BREAKPOINT;
    event.sample_period = 1;
    event.bp_type = kind == BREAK_ON_ACCESS ? HW_BREAKPOINT_RW : HW_BREAKPOINT_X;
    event.bp_addr = address;
    event.bp_len = WORD_SIZE;
    event.sample_type |= PERF_SAMPLE_READ;
    event.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    return event;
}

int breakpoint_open(pid_t tid, enum breakpoint_kind kind, uint64_t address, uint32_t stack_size) {
    struct perf_event_attr event = breakpoint_event(kind, address, stack_size);
    return event_open(&event, tid, -1);
}

uint64_t event_id(int event) {
    uint64_t id = 0;
    ioctl(event, PERF_EVENT_IOC_ID, &id);
    return id;
}

bool event_start(int event, unsigned count) {
    return ioctl(event, count ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE, count) == 0;
}

bool event_stop(int event) {
    return ioctl(event, PERF_EVENT_IOC_DISABLE, 0) == 0;
}

bool event_set_period(int event, uint64_t period) {
    return ioctl(event, PERF_EVENT_IOC_PERIOD, &period) == 0;
}

bool event_share_ring(int event, int owner) {
    return ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, owner) == 0;
}
