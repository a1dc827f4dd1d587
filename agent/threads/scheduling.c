#include "agent/threads/scheduling.h"

#include "common/system/files.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The kernel's encoding of another thread's CPU clock, as in pthread_getcpuclockid(). */
uint64_t scheduling_cpu_time(pid_t tid) {
    enum { SCHEDULER_CLOCK_OF_THREAD = 6 };
    return clock_read((clockid_t)(~(unsigned)tid << 3 | SCHEDULER_CLOCK_OF_THREAD));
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

uint32_t scheduling_only_cpu(pid_t tid) {
    cpu_set_t cpus[8]; /* the kernel refuses a set that is smaller than its own */
    if (sched_getaffinity(tid, sizeof cpus, cpus) != 0 || CPU_COUNT_S(sizeof cpus, cpus) != 1)
        return 0;
    uint32_t cpu = 0;
    while (!CPU_ISSET_S(cpu, sizeof cpus, cpus))
        cpu++;
    return cpu + 1;
}
