#include "agent/threads/census.h"

#include "agent/maps/host_threads.h"
#include "agent/threads/scheduling.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define INTERVAL (50 * MILLISECOND)
#define SECOND_LOOK (4 * MILLISECOND)
#define TASKS "/proc/self/task"

/* Marks or unmarks the tids that have a slot, and returns how many are running. */
static unsigned mark_known(struct census *census, bool known) {
    unsigned running = 0;
    for (unsigned slot = 0; slot < host_threads_end(); slot++) {
        enum thread_state state = host_thread_state(slot);
        unsigned tid = (unsigned)host_thread_at(slot)->tid % MOST_TIDS;
        running += state == THREAD_RUNNING;
        if (known && state >= THREAD_RUNNING)
            setbit(census->known, tid);
        else if (!known && isset(census->known, tid))
            clrbit(census->known, tid);
    }
    return running;
}

static bool exists(pid_t tid) {
    return tgkill(getpid(), tid, 0) == 0 || errno != ESRCH;
}

static void end_departed_foreigners(uint64_t now) {
    for (unsigned slot = 0; slot < host_threads_end(); slot++) {
        struct host_thread *thread = host_thread_at(slot);
        if (host_thread_state(slot) == THREAD_RUNNING && thread->foreign && !exists(thread->tid)) {
            thread->end_time = now;
            host_thread_set_state(thread, THREAD_ENDED);
        }
    }
}

static void adopt(struct census *census, pid_t tid, uint64_t now) {
    struct host_thread *thread = host_thread_claim();
    census->overflowed |= !thread;
    if (!thread)
        return;
    thread->tid = tid;
    thread->foreign = true;
    thread->start_time = now;
    host_thread_set_state(thread, THREAD_RUNNING);
}

static void look_for_strangers(struct census *census, uint64_t now) {
    int directory = open(TASKS, O_RDONLY | O_DIRECTORY);
    if (directory < 0)
        return;
    int strangers[COUNT_OF(census->strangers)];
    unsigned count = 0;
    pid_t self = gettid(), leader = getpid();
    _Alignas(struct dirent64) char buffer[8 * KIB];
    for (ssize_t size; (size = getdents64(directory, buffer, sizeof buffer)) > 0;) {
        for (char *at = buffer; at < buffer + size; at += ((struct dirent64 *)at)->d_reclen) {
            pid_t tid = (pid_t)strtol(((struct dirent64 *)at)->d_name, NULL, 10);
            if (tid <= 0 || tid == self || tid == leader || isset(census->known, tid % MOST_TIDS))
                continue;
            bool seen_before = false;
            for (unsigned i = 0; i < census->stranger_count; i++)
                seen_before |= census->strangers[i] == tid;
            if (seen_before && !host_threads_starting())
                adopt(census, tid, now);
            else if (count < COUNT_OF(strangers))
                strangers[count++] = tid;
        }
    }
    close(directory);
    memcpy(census->strangers, strangers, count * sizeof *strangers);
    census->stranger_count = count;
}

bool census_take(struct census *census, uint64_t now) {
    struct stat tasks;
    if (now < census->next_time || stat(TASKS, &tasks) != 0)
        return true;
    end_departed_foreigners(now);
    /* The directory has two links of its own, and one for each thread, the collector included. */
    unsigned host_threads = (unsigned)tasks.st_nlink - 3;
    if (host_threads != mark_known(census, true))
        look_for_strangers(census, now);
    else
        census->stranger_count = 0;
    mark_known(census, false);
    census->next_time = now + (census->stranger_count ? SECOND_LOOK : INTERVAL);
    return host_threads > 1 || scheduling_state(getpid()) != 'Z';
}
