/* The collector without a kernel: its own ring-to-stream code, fed by hand. */
#pragma once

#include "agent/base/pages.h"
#include "agent/collector/samples.h"
#include "common/recording/home.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Above the most that the kernel gives out, so that no real thread is taken for one. */
#define FIRST_GENERATED_TID 5000000

struct rig {
    struct subject subject;
    struct output output;
    struct address_map map;
    struct roster roster;
    struct rounds rounds;
    struct functions functions;
};

static inline void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "cannot %s\n", what);
        exit(2);
    }
}

/* The program is named for where its records come from: "replayed" or "generated". */
static inline struct rig *rig_new(const char *output, const char *program, enum source source) {
    struct rig *rig = pages_map(sizeof *rig);
    require(rig && realpath("/proc/self/exe", rig->subject.executable) &&
                modules_init(rig->subject.executable) && call_stacks_init() && blocks_init() &&
                host_threads_init(NULL) && unwinder_load(),
            "set up the agent");
    rig->subject.settings = (struct settings){.max_size = 64 * KIB * MIB,
                                              .line_size = LINE_SIZE,
                                              .watchpoints = true,
                                              .overhead = ONE_PERCENT};
    budget_init(&rig->subject.budget, &rig->subject.settings);
    rig->subject.pid = getpid();
    rig->subject.user = geteuid();
    rig->subject.start_time = time_now();
    require(recording_create(output, program, rig->subject.directory) == 0 &&
                output_init(&rig->output, &rig->subject),
            "create the recording");
    rig->roster.subject = &rig->subject;
    rig->roster.output = &rig->output;
    rig->roster.map = &rig->map;
    rig->roster.closing = true; /* so that it opens no events */
    address_map_init(&rig->map, &rig->output);
    rounds_init(&rig->rounds, &rig->roster, &rig->functions);
    char reason[64];
    snprintf(reason, sizeof reason, "its records were %s", program);
    output_add(&rig->output, &rig->output.process,
               &(struct record){RECORD_SOURCE, .source = {source, bytes_of(reason)}});
    return rig;
}

static inline struct ring rig_ring(struct rig *rig) {
    struct perf_event_mmap_page *control = pages_map(sizeof *control + RING_SIZE);
    require(control, "add a ring");
    control->data_offset = sizeof *control;
    control->data_size = RING_SIZE;
    return (struct ring){
        .control = control, .period = MILLISECOND, .plan = &rig->roster.plan, .ids = {1}};
}

/* A thread with that tid, and an empty ring of the roster's plan. */
static inline struct tracee *rig_tracee(struct rig *rig, pid_t tid) {
    for (unsigned slot = 0; slot < rig->roster.end; slot++) {
        if (rig->roster.tracees[slot].tid == tid)
            return &rig->roster.tracees[slot];
    }
    struct host_thread *thread = host_thread_claim();
    require(thread, "add a thread");
    thread->tid = tid;
    host_thread_set_state(thread, THREAD_RUNNING);
    roster_admit(&rig->roster);
    struct tracee *tracee = &rig->roster.tracees[rig->roster.end - 1];
    tracee->tap.ring = rig_ring(rig);
    rig->roster.rings++;
    return tracee;
}

static inline void rig_drain(struct rig *rig, struct tracee *tracee) {
    samples_drain(&tracee->tap, tracee, &rig->rounds);
}

/* Writes as the kernel does, wrapping around the ring's end. */
static inline void rig_write(struct ring *ring, const void *data, size_t size) {
    struct perf_event_mmap_page *control = ring->control;
    size_t offset = control->data_head % RING_SIZE, first = MIN(size, RING_SIZE - offset);
    memcpy((char *)(control + 1) + offset, data, first);
    memcpy(control + 1, (const char *)data + first, size - first);
    control->data_head += size;
}

static inline void rig_finish(struct rig *rig) {
    for (unsigned slot = 0; slot < rig->roster.end; slot++)
        rig_drain(rig, &rig->roster.tracees[slot]);
    roster_flush(&rig->roster);
    const struct totals *totals = &rig->subject.totals;
    output_add(&rig->output, &rig->output.process,
               &(struct record){RECORD_STATUS, .status = {.time = time_now(),
                                                          .state = PROCESS_ENDED,
                                                          .lost_samples = totals->lost_samples,
                                                          .written = totals->written}});
    output_flush(&rig->output, &rig->output.process);
}
