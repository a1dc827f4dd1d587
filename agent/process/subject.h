/* The process being recorded: what lasts while collectors start and stop. */
#pragma once

#include "agent/process/budget.h"
#include "common/perf/ring.h"
#include "linesman/format.h"

#include <pthread.h>
#include <stdatomic.h>

#define MOST_UNMAPPINGS 1024

/* Empty while both are 0. */
struct address_span {
    _Atomic uint64_t low, high;
};

struct subject {
    struct settings settings;
    char executable[PATH_MAX], first_name[THREAD_NAME_SIZE];
    char directory[PATH_MAX]; /* where its process directories go */
    pid_t pid, parent_pid;
    uint64_t start_time;
    uint64_t sampling_starts, sampling_ends;
    uid_t user;
    bool has_unwinder, sees_heap, has_glibc_heap;
    bool started_on_one_cpu;
    /* It is taken to stay on one thread, and so is neither sampled nor tracked for now. */
    bool dormant;
    atomic_bool missed_blocks; /* its heap is tracked only from its second thread on */
    /* One of many children that come in quick succession. It is sampled only if it lasts. */
    bool on_probation;
    /* What forked children tell their relatives, in shared memory. It may be NULL. */
    struct offspring {
        /* Of those with shared memory that ended on probation, until some collector takes it. */
        _Atomic uint64_t unsampled_time;
        atomic_uint ended;
        atomic_bool had_threads;
    } * offspring;
    __typeof__(&pthread_create) create_thread; /* libc's own */

    /* Holds the first thread's first samples until there is a collector. */
    struct ring early_ring;

    struct budget budget;
    struct totals {
        uint64_t samples, lost_samples, collector_time, hook_time, brief_children_time, objects,
            written;
        uint64_t cpu_time_before; /* the delay was over */
    } totals;
    /* No longer PROCESS_RECORDING once nothing more is to be recorded. */
    _Atomic enum process_state state;
    atomic_bool lacks_private_descriptors;
    /* The collector is making way for one that may be unable to reach the recording. */
    atomic_bool confined;
    atomic_bool suspended;  /* it has gone without a collector, for asking for too many */
    atomic_int start_error; /* the errno of a collector that could not be started */
    atomic_int write_error; /* the errno of the last write that failed */

    /* The hooks set this to the time whenever shared mappings may have changed. */
    _Atomic uint64_t mappings_changed;
    /* The latest ranges that were unmapped among them. Each is whole once it has its number. */
    struct unmapping {
        _Atomic uint64_t number, start, end;
    } unmappings[MOST_UNMAPPINGS];
    _Atomic uint64_t unmapping_count;
    /* Of all shared mappings, and of those that the collector has yet to read. */
    struct address_span shared, newly_shared;
};

/* Whole call stacks take more than finding the way out of a library does. */
static inline uint32_t subject_stack_size(const struct subject *subject) {
    return subject->settings.branches == CHOICE_YES ? DEEP_STACK_SIZE : SAMPLED_STACK_SIZE;
}
