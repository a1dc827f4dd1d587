#include "agent/threads/scheduling.h"

#include "agent/base/lock.h"
#include "agent/maps/host_threads.h"
#include "common/perf/calls.h"
#include "common/system/files.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CPU_SETS 8 /* the kernel refuses a set that is smaller than its own */
#define SHORT_SLICE (500 * MICROSECOND)
/* The kernel names a thread's CPU clock by the complement of its tid, followed by a kind. */
#define CLOCK_KIND_BITS 3
#define SCHEDULER_CLOCK_OF_THREAD 6

uint64_t scheduling_cpu_time(pid_t tid) {
    return clock_read((clockid_t)(~(unsigned)tid << CLOCK_KIND_BITS | SCHEDULER_CLOCK_OF_THREAD));
}

static bool read_task_file(pid_t tid, const char *name, char *text, size_t size) {
    char path[48];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, name);
    return file_read(path, text, size) > 0;
}

/* The file has the time on a CPU, the time on a run queue, and the number of slices. */
uint64_t scheduling_queue_time(pid_t tid) {
    char text[80];
    const char *second =
        read_task_file(tid, "schedstat", text, sizeof text) ? strchr(text, ' ') : NULL;
    return second ? strtoull(second, NULL, 10) : 0;
}

char scheduling_state(pid_t tid) {
    char text[512];
    const char *name_end =
        read_task_file(tid, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    return name_end && name_end[1] ? name_end[2] : '\0';
}

void scheduling_await_removal(pid_t tid, uint64_t deadline) {
    /* A real-time thread that only yielded would keep its CPU from the other. */
    for (atomic_uint never = 0; tgkill(getpid(), tid, 0) == 0 && time_now() < deadline;)
        futex_wait(&never, 0, MICROSECOND);
}

static cpu_set_t first_cpus[CPU_SETS];

void scheduling_note_first_cpus(void) {
    sched_getaffinity(0, sizeof first_cpus, first_cpus);
}

void scheduling_set_up_collector(pthread_t thread) {
    /* The first version of struct sched_attr, which older C libraries do not declare. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes;
    clockid_t clock;
    if (!calls_are_safe(CALLS_TO_SCHEDULE) || pthread_getcpuclockid(thread, &clock) != 0)
        return;
    pid_t tid = ~(clock >> CLOCK_KIND_BITS);
    if (syscall(SYS_sched_getattr, tid, &attributes, sizeof attributes, 0) != 0)
        return;
    if (host_sets_affinity || attributes.policy != SCHED_OTHER)
        syscall(SYS_sched_setaffinity, tid, sizeof first_cpus, first_cpus);
    if (attributes.policy == SCHED_FIFO || attributes.policy == SCHED_RR) {
        attributes.policy = SCHED_OTHER;
        attributes.priority = 0;
    }
    if (attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = SHORT_SLICE;
    syscall(SYS_sched_setattr, tid, &attributes, 0);
}

static unsigned read_affinity(pid_t tid, cpu_set_t cpus[CPU_SETS]) {
    size_t size = CPU_SETS * sizeof *cpus;
    return sched_getaffinity(tid, size, cpus) == 0 ? (unsigned)CPU_COUNT_S(size, cpus) : 0;
}

unsigned scheduling_cpu_count(pid_t tid) {
    cpu_set_t cpus[CPU_SETS];
    return read_affinity(tid, cpus);
}

uint32_t scheduling_only_cpu(pid_t tid) {
    cpu_set_t cpus[CPU_SETS];
    if (read_affinity(tid, cpus) != 1)
        return 0;
    uint32_t cpu = 0;
    while (!CPU_ISSET_S(cpu, sizeof cpus, cpus))
        cpu++;
    return cpu + 1;
}
