// A host that has taken its debug registers, as under a debugger, keeps them and their exact
// counts.
#include "host.h"
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

static volatile long watched[4];

int main(void) {
    int events[4];
    for (int i = 0; i < 4; i++) {
        struct perf_event_attr attributes = {.type = PERF_TYPE_BREAKPOINT,
                                             .size = sizeof attributes,
                                             .bp_type = HW_BREAKPOINT_W,
                                             .bp_addr = (uintptr_t)&watched[i],
                                             .bp_len = 8,
                                             .exclude_kernel = 1,
                                             .exclude_hv = 1,
                                             .inherit = 1};
        events[i] = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    }
    run_pair(burner);
    for (int i = 0; i < 4; i++) {
        long count = -1;
        watched[i] = i;
        printf("read %zd, ", read(events[i], &count, sizeof count));
        printf("count %ld\n", count);
    }
    return 0;
}
