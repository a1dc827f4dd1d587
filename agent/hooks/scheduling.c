/* The two things that the kernel cannot tell apart for the verdict: a yield from a preemption, and
 * a program that confines its threads to a CPU from one that was given only that CPU. */
#include "agent/hooks/next.h"
#include "agent/maps/host_threads.h"
#include "agent/session/session.h"

HOOK int sched_yield(void) {
    session_note_yield();
    return next()->sched_yield();
}

HOOK int sched_setaffinity(pid_t tid, size_t size, const cpu_set_t *cpus) {
    host_sets_affinity = true;
    return next()->sched_setaffinity(tid, size, cpus);
}

HOOK int pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t *cpus) {
    host_sets_affinity = true;
    return next()->pthread_setaffinity_np(thread, size, cpus);
}

HOOK int pthread_attr_setaffinity_np(pthread_attr_t *attributes, size_t size,
                                     const cpu_set_t *cpus) {
    host_sets_affinity = true;
    return next()->pthread_attr_setaffinity_np(attributes, size, cpus);
}
