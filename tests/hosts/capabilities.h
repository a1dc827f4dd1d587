/* The kernel keeps capabilities for each thread. */
#pragma once
#include "host.h"

#include <glob.h>
#include <linux/capability.h>
#include <sys/syscall.h>

#define ALL_CAPABILITIES UINT64_MAX

static inline void give_up(uint64_t capabilities) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    CHECK(syscall(SYS_capget, &header, sets) == 0);
    for (int i = 0; i < COUNT(sets); i++)
        sets[i].effective = sets[i].permitted &= ~(uint32_t)(capabilities >> 32 * i);
    CHECK(syscall(SYS_capset, &header, sets) == 0);
}

static inline int count_threads_with(uint64_t capabilities) {
    glob_t threads;
    int count = 0;
    CHECK(glob("/proc/self/task/*/status", 0, NULL, &threads) == 0);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        FILE *status = fopen(threads.gl_pathv[i], "r");
        for (char line[256]; status && fgets(line, sizeof line, status);)
            count +=
                strncmp(line, "CapPrm:", 7) == 0 && (strtoull(line + 7, NULL, 16) & capabilities);
        if (status)
            fclose(status);
    }
    globfree(&threads);
    return count;
}

static inline void *give_up_another(void *barrier) {
    pthread_barrier_wait(barrier);
    give_up(CAP_TO_MASK(CAP_MKNOD));
    return (void *)(long)gettid();
}

/* The caller gives up CAP_NET_RAW. A thread that still has it then gives up another, and ends. */
static inline void outlive_last_capable_thread(void) {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t other = start(give_up_another, &barrier);
    burn_ms(BURN_MS);
    give_up(CAP_TO_MASK(CAP_NET_RAW));
    pthread_barrier_wait(&barrier);
    for (pid_t tid = (pid_t)(long)join(other); tgkill(getpid(), tid, 0) == 0;)
        usleep(100);
}
