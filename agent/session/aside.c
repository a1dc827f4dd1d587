#include "agent/session/aside.h"

#include "agent/base/pages.h"
#include "agent/threads/scheduling.h"
#include "common/perf/calls.h"

#include <linux/close_range.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STACK_SIZE (256 * KIB)
#define THREAD_FLAGS                                                                               \
    (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM)

/* The name under which glibc's clone() is not hooked. */
__typeof__(clone) __clone;

struct job {
    void (*task)(void *);
    void *argument;
};

static int run(void *context) {
    const struct job *job = context;
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE);
    job->task(job->argument);
    return 0;
}

void run_aside(void (*task)(void *), void *argument) {
    /* Not pthread_create(), which takes locks, for this may be _exit() in a signal handler. */
    char *stack = calls_are_safe(CALLS_USUAL) ? pages_map(STACK_SIZE) : NULL;
    pid_t tid = stack ? __clone(run, stack + STACK_SIZE, THREAD_FLAGS | CLONE_VFORK,
                                &(struct job){task, argument})
                      : -1;
    if (tid < 0)
        task(argument);
    else
        scheduling_await_removal(tid, time_now() + SECOND);
    pages_unmap(stack, STACK_SIZE);
}
