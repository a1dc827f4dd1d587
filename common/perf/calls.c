#include "common/perf/calls.h"

#include "common/arch/arch.h"

#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* clang-format off */
#define USUAL(name) {#name, SYS_##name, CALLS_USUAL}
#define BEGIN(name) {#name, SYS_##name, CALLS_TO_BEGIN}
#define SAMPLE(name) {#name, SYS_##name, CALLS_TO_SAMPLE}
#define SCHEDULE(name) {#name, SYS_##name, CALLS_TO_SCHEDULE}
#define USERS(name) {#name, SYS_##name, CALLS_FOR_OTHER_USERS}

const struct call AGENT_CALLS[] = {
    /* Every trial makes this call, so it must be the first to be blamed. */
    BEGIN(prctl),
    BEGIN(mkdirat), BEGIN(symlinkat), BEGIN(unlinkat), BEGIN(renameat), BEGIN(fchmod),
    BEGIN(fchmodat), BEGIN(ftruncate), BEGIN(ppoll), BEGIN(getcwd),

    SAMPLE(perf_event_open), SAMPLE(ioctl), SAMPLE(process_vm_readv), SAMPLE(close_range),
    SAMPLE(tgkill), SAMPLE(capget), SAMPLE(getdents64), SAMPLE(pwrite64),
    SAMPLE(sched_getaffinity), SAMPLE(getresuid), SAMPLE(getresgid),

    SCHEDULE(sched_getattr), SCHEDULE(sched_setattr), SCHEDULE(sched_setaffinity),

    USERS(fchownat), USERS(setfsuid), USERS(faccessat2), USERS(getegid),

    USUAL(clone), USUAL(clone3), USUAL(exit), USUAL(futex), USUAL(gettid), USUAL(getpid),
    USUAL(getppid), USUAL(geteuid), USUAL(kill), USUAL(mmap), USUAL(munmap), USUAL(madvise),
    USUAL(openat), USUAL(newfstatat), USUAL(readlinkat), USUAL(read), USUAL(pread64), USUAL(write),
    USUAL(lseek), USUAL(fcntl), USUAL(close), USUAL(rt_sigprocmask), USUAL(rt_sigpending),
    USUAL(rt_sigtimedwait), USUAL(clock_gettime), USUAL(prlimit64), USUAL(sched_yield),
    {"access", ARCH_ACCESS_CALL, CALLS_USUAL},
    {0}};
/* clang-format on */

static atomic_uint fatal;
static atomic_bool filter_is_known;

void calls_note_filter(unsigned fatal_groups) {
    fatal |= fatal_groups;
    filter_is_known = true;
}

bool calls_are_safe(enum call_group group) {
    return filter_is_known ? !(fatal & group) : prctl(PR_GET_SECCOMP) <= 0;
}
