// Exits with 0 if this user gets clock samples and watchpoint hits, and else says what failed.
// It shares no code with linesman, so that a fault there cannot turn the tests off.
#include "../hosts/host.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

static int open_event(struct perf_event_attr event) {
    event.size = sizeof event;
    event.exclude_kernel = event.exclude_hv = 1;
    return (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
}

static void probe_clock(void) {
    int task_clock = open_event((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                                         .sample_period = 1000000,
                                                         .sample_type = PERF_SAMPLE_IP});
    CHECK(task_clock >= 0);
    volatile struct perf_event_mmap_page *samples =
        mmap(NULL, 2 * (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, task_clock, 0);
    CHECK(samples != MAP_FAILED);
    spin_ms(BURN_MS);
    CHECK(samples->data_head > 0);
}

static void probe_watchpoint(void) {
    static volatile uint64_t watched;
    int watchpoint = open_event((struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
                                                         .bp_type = HW_BREAKPOINT_W,
                                                         .bp_addr = (uintptr_t)&watched,
                                                         .bp_len = sizeof watched});
    CHECK(watchpoint >= 0);
    watched = 1;
    uint64_t watchpoint_hits = 0;
    CHECK(read(watchpoint, &watchpoint_hits, sizeof watchpoint_hits) > 0 && watchpoint_hits > 0);
}

int main(void) {
    probe_clock();
    probe_watchpoint();
    return 0;
}
