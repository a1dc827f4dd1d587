#include "common/perf/refusal.h"
#include "tests/unit/unit.h"

#include <errno.h>

TEST(each_cause_has_its_own_remedy) {
    static const struct {
        struct permissions permissions;
        enum refused_step step;
        int error;
        const char *cause, *remedy;
    } refusals[] = {
        {{.paranoid = 3},
         REFUSED_EVENT,
         EACCES,
         "paranoid is 3",
         "sysctl kernel.perf_event_paranoid=2"},
        {{.paranoid = 4, .filtered = true}, REFUSED_EVENT, EACCES, "paranoid is 4", "paranoid=2"},
        {{.paranoid = 2, .filtered = true}, REFUSED_EVENT, EPERM, "seccomp", "--cap-add PERFMON"},
        {{.paranoid = 2, .filtered = true}, REFUSED_EVENT, ENOSYS, "seccomp", "--cap-add PERFMON"},
        {{.paranoid = 2}, REFUSED_CONTROL, EPERM, "seccomp", "SystemCallFilter=ioctl"},
        {{.paranoid = 2}, REFUSED_EVENT, EACCES, "SELinux", "policy"},
        {{.paranoid = PARANOID_UNKNOWN},
         REFUSED_EVENT,
         ENOSYS,
         "no perf events",
         "CONFIG_PERF_EVENTS"},
        {{.paranoid = 2, .locked_memory_limit = 65536}, REFUSED_RING, EPERM, "64 KiB", "ulimit -l"},
        {{.paranoid = 2}, REFUSED_WATCHPOINT, ENOSPC, "debug registers", "debugger"}};
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        char explanation[EXPLANATION_SIZE];
        refusal_explain_for(&refusals[i].permissions, refusals[i].step, refusals[i].error,
                            explanation);
        assert_contains(explanation, refusals[i].cause);
        assert_contains(explanation, refusals[i].remedy);
    }
}

RUN_TESTS(NULL, CASE(each_cause_has_its_own_remedy))
