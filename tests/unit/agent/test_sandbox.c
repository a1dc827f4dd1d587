#include "agent/session/sandbox.h"
#include "common/arch/arch.h"
#include "common/perf/calls.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

/* Kills on a foreign architecture, as libseccomp's filters do, and acts on one call. */
static unsigned fatal_groups(uint32_t call, uint32_t action) {
    struct sock_filter code[] = {LOAD(arch),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCH_AUDIT, 1, 0),
                                 RETURN(SECCOMP_RET_KILL_PROCESS),
                                 LOAD(nr),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
                                 LOAD(args[0]),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 12345, 0, 1),
                                 RETURN(action),
                                 RETURN(SECCOMP_RET_ALLOW)};
    return filter_fatal_groups(&(struct sock_fprog){COUNT_OF(code), code});
}

TEST(only_death_for_the_agents_calls_counts) {
    assert_int_equal(fatal_groups(SYS_perf_event_open, SECCOMP_RET_KILL_THREAD), CALLS_TO_SAMPLE);
    assert_int_equal(fatal_groups(SYS_process_vm_readv, SECCOMP_RET_TRAP), CALLS_TO_SAMPLE);
    assert_int_equal(fatal_groups(SYS_sched_setattr, SECCOMP_RET_TRAP), CALLS_TO_SCHEDULE);
    assert_int_equal(fatal_groups(SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM), 0);
    assert_int_equal(fatal_groups(SYS_reboot, SECCOMP_RET_KILL_PROCESS), 0);
}

TEST(a_bad_pointer_is_no_crash) {
    assert_int_equal(filter_fatal_groups((const struct sock_fprog *)8), CALLS_ALL);
    assert_int_equal(filter_fatal_groups(&(struct sock_fprog){4, NULL}), CALLS_ALL);
}

RUN_TESTS(NULL, CASE(only_death_for_the_agents_calls_counts), CASE(a_bad_pointer_is_no_crash))
