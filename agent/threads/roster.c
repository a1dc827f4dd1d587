#include "agent/threads/roster.h"

#include "agent/base/pages.h"
#include "agent/threads/ring_policy.h"
#include "agent/threads/scheduling.h"
#include "common/perf/refusal.h"
#include "common/system/files.h"
#include "common/system/text.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define STREAM_BUFFER_SIZE (16 * KIB)

static void detach(struct roster *roster, struct tracee *tracee) {
    if (!tap_is_open(&tracee->tap))
        return;
    tap_close(&tracee->tap);
    roster->rings--;
}

static void explain_refusal(struct roster *roster, enum refused_step step, int error) {
    if (error == ESRCH || roster->output->problems_told & 1U << PROBLEM_SAMPLING_REFUSED)
        return;
    char explanation[EXPLANATION_SIZE];
    refusal_explain(step, error, explanation);
    output_problem(roster->output, PROBLEM_SAMPLING_REFUSED, explanation);
}

/* Watchpoints and files need descriptors too, and the host's limit applies to the collector. */
static bool descriptors_are_short(int newest) {
    enum { KEPT_FREE = 40 };
    int limit = getdtablesize();
    return newest >= limit - MIN(KEPT_FREE, limit * 2 / 3);
}

static void note_shortfall(struct shortfall *shortfall, struct tracee *tracee) {
    int error = tracee->tap.left_out_error;
    shortfall->sampled += !tracee->sampled;
    if (!error || error == ESRCH || tracee->lacks_hardware)
        return;
    tracee->lacks_hardware = true;
    shortfall->lacking++;
    shortfall->error = error;
    shortfall->step = tracee->tap.left_out_step;
}

static void tell_shortfall(struct roster *roster) {
    struct shortfall *shortfall = &roster->shortfall;
    if (!shortfall->lacking || shortfall->told == shortfall->lacking + shortfall->sampled)
        return;
    shortfall->told = shortfall->lacking + shortfall->sampled;
    char cause[EXPLANATION_SIZE], text[EXPLANATION_SIZE];
    if (shortfall->step == REFUSED_RING && shortfall->error == EPERM)
        refusal_explain(shortfall->step, shortfall->error, cause);
    else
        snprintf(cause, sizeof cause, "%s", error_text(shortfall->error));
    snprintf(text, sizeof text, "the kernel refused an event for %u of %u threads (%.320s)",
             shortfall->lacking, shortfall->sampled, cause);
    output_add(
        roster->output, &roster->output->process,
        &(struct record){RECORD_PROBLEM, .problem = {PROBLEM_HARDWARE_REFUSED, bytes_of(text)}});
}

static bool attach(struct roster *roster, struct tracee *tracee, uint64_t now) {
    enum refused_step step;
    bool in_crowd = roster->crowd && roster->rings >= roster->crowd && !tracee->switches_often;
    int error = tap_open(&tracee->tap, in_crowd ? &roster->crowd_plan : &roster->plan, tracee->tid,
                         budget_period(&roster->subject->budget), false, &step);
    if (!error && descriptors_are_short(tap_highest_descriptor(&tracee->tap))) {
        tap_close(&tracee->tap);
        error = -EMFILE;
        step = REFUSED_EVENT;
    }
    if (error) {
        explain_refusal(roster, step, -error);
        return false;
    }
    note_shortfall(&roster->shortfall, tracee);
    tracee->readings = (struct readings){0};
    tracee->at_sample = (struct switching){0};
    tracee->switches_at_tick = 0;
    tracee->last_active = now;
    tracee->described &= tracee->sampled;
    tracee->sampled = true;
    roster->rings++;
    return true;
}

void roster_plan_for_crowds(struct roster *roster) {
    roster->crowd_plan = roster->plan;
    roster->crowd_plan.events[0].attributes.context_switch = 1;
    /* A plan with counters has groups and several clocks, and is left as it is. */
    if (roster->plan.events[0].role == ROLE_CLOCK && !*roster->subject->settings.events)
        roster->crowd = CROWD_PER_CPU * scheduling_cpu_count(0);
}

bool roster_was_only_preempted(struct roster *roster, struct tracee *tracee) {
    const struct ring *ring = &tracee->tap.ring;
    unsigned yields = host_thread_at((unsigned)(tracee - roster->tracees))->yields;
    struct switching before = tracee->at_sample;
    tracee->at_sample = (struct switching){ring->switches, ring->blocks};
    /* Yields are counted as they happen, so they cannot be placed among the samples. */
    return ring->plan == &roster->crowd_plan && !yields && !host_sets_affinity &&
           ring->switches > before.switches && ring->blocks == before.blocks;
}

bool roster_admit(struct roster *roster) {
    roster->end = host_threads_end();
    for (unsigned slot = 0; slot < roster->end; slot++) {
        enum thread_state state = host_thread_state(slot);
        struct tracee *tracee = &roster->tracees[slot];
        if (state < THREAD_RUNNING || tracee->id)
            continue;
        *tracee = (struct tracee){.id = host_thread_at(slot)->id, .tid = host_thread_at(slot)->tid};
        if (state == THREAD_RUNNING && !roster->closing && roster->rings < EAGER_RINGS &&
            roster->admitted++ < EAGER_RINGS)
            attach(roster, tracee, time_now());
        host_thread_admit(host_thread_at(slot));
    }
    return roster->admitted < WAKE_UPS_PER_TICK;
}

/* A thread that turns out busy after losing its ring must be idle for longer the next time. */
static bool seems_idle(const struct tracee *tracee, uint64_t now) {
    return tap_is_open(&tracee->tap) && !tracee->watched && !tap_has_data(&tracee->tap) &&
           tracee->last_active + ((IDLE_AFTER + 4 * tracee->tap.ring.period) << tracee->evictions) <
               now;
}

static bool evict_idlest(struct roster *roster, uint64_t now) {
    struct tracee *idlest = NULL;
    for (struct tracee *tracee = roster->tracees; tracee < roster->tracees + roster->end;
         tracee++) {
        if (seems_idle(tracee, now) && (!idlest || tracee->last_active < idlest->last_active))
            idlest = tracee;
    }
    if (!idlest)
        return false;
    /* Where threads far outnumber CPUs, a busy one waits a long time for its next sample. */
    if (scheduling_state(idlest->tid) == 'R') {
        idlest->last_active = now;
        return false;
    }
    idlest->cpu_time = scheduling_cpu_time(idlest->tid);
    idlest->evictions = MIN(idlest->evictions + 1, MOST_EVICTIONS);
    detach(roster, idlest);
    return true;
}

/* Counts what a thread without a ring has used since it was last asked, if that is much. */
static bool has_been_busy(struct tracee *tracee, uint64_t cpu_time) {
    if (cpu_time < tracee->cpu_time + BUSY_CPU_TIME)
        return false;
    tracee->missed_time += tracee->sampled ? cpu_time - tracee->cpu_time : 0;
    tracee->cpu_time = cpu_time;
    tracee->described = false;
    return true;
}

static void attach_busy_threads(struct roster *roster, uint64_t now) {
    bool may_attach = !roster->closing;
    unsigned most_polls = roster->closing ? roster->end : POLLS_PER_TICK;
    for (unsigned seen = 0, polls = 0; seen < roster->end && polls < most_polls; seen++) {
        roster->next_to_poll = (roster->next_to_poll + 1) % roster->end;
        struct tracee *tracee = &roster->tracees[roster->next_to_poll];
        if (!tracee->id || tracee->ended || tap_is_open(&tracee->tap))
            continue;
        polls++;
        if (!has_been_busy(tracee, scheduling_cpu_time(tracee->tid)) || !may_attach)
            continue;
        if (roster->rings >= EAGER_RINGS)
            evict_idlest(roster, now);
        may_attach = roster->rings < MOST_RINGS &&
                     (attach(roster, tracee, now) ||
                      (evict_idlest(roster, now) && attach(roster, tracee, now)));
    }
}

void roster_tick(struct roster *roster, uint64_t now) {
    roster->admitted = 0;
    roster_admit(roster);

    for (unsigned slot = 0; slot < roster->end; slot++) {
        struct tracee *tracee = &roster->tracees[slot];
        tracee->ended = tracee->id && host_thread_state(slot) == THREAD_ENDED;
    }
    attach_busy_threads(roster, now);
}

/* Their records would fill the ring, and a thread that blocks so often shows no overlap anyway. */
static void stop_recording_switches(struct roster *roster, struct tracee *tracee) {
    uint64_t switches = tracee->tap.ring.switches - tracee->switches_at_tick;
    tracee->switches_at_tick += switches;
    tracee->switches_often |= switches > MOST_SWITCHES_PER_TICK;
    if (!tracee->switches_often || tracee->watched || tracee->tap.ring.plan != &roster->crowd_plan)
        return;
    detach(roster, tracee);
    attach(roster, tracee, time_now());
}

void roster_adjust_clocks(struct roster *roster) {
    uint64_t period = budget_period(&roster->subject->budget);
    for (struct tracee *tracee = roster->tracees; tracee < roster->tracees + roster->end;
         tracee++) {
        if (tap_is_open(&tracee->tap))
            stop_recording_switches(roster, tracee);
        if (!tap_is_open(&tracee->tap) || tracee->tap.ring.period == period)
            continue;
        /* The kernel starts the period afresh, on average half-way through the old one. */
        tracee->cut_off = tracee->cut_off ? tracee->cut_off : tracee->tap.ring.period / 2;
        tap_set_period(&tracee->tap, period);
    }
}

static void refresh_name(struct tracee *tracee, const struct host_thread *thread) {
    char path[48], name[THREAD_NAME_SIZE + 1] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/comm", tracee->tid);
    ssize_t length = tracee->ended ? 0 : file_read(path, name, sizeof name);
    if (length > 0)
        name[length - 1] = '\0';
    else
        memcpy(name, thread->name, sizeof thread->name);
    if (*name && strcmp(name, tracee->name) != 0) {
        memcpy(tracee->name, name, sizeof tracee->name);
        tracee->described = false;
    }
}

static void describe(struct roster *roster, unsigned slot) {
    struct tracee *tracee = &roster->tracees[slot];
    const struct host_thread *thread = host_thread_at(slot);
    if (!tracee->described || tracee->stream.records)
        refresh_name(tracee, thread);
    if (tracee->described)
        return;
    tracee->described = true;
    uint64_t entry =
        thread->routine ? address_map_location(roster->map, (uint64_t)thread->routine) : 0;
    struct record record = {
        RECORD_THREAD,
        .thread = {.id = tracee->id,
                   .tid = (uint64_t)tracee->tid,
                   .creator = thread->creator,
                   .start_time = thread->start_time,
                   .end_time = tracee->ended ? thread->end_time : 0,
                   .entry = entry,
                   .sampled = tracee->sampled,
                   .cpu_time = MAX(tracee->cpu_time, thread->cpu_time),
                   .function =
                       tracee->function ? address_map_location(roster->map, tracee->function) : 0,
                   .missed_time = tracee->missed_time,
                   .function_size = tracee->function_size,
                   .function_stores = tracee->function_stores,
                   .name = bytes_of(tracee->name)}};
    output_add(roster->output, &roster->output->threads, &record);
}

static void release(struct roster *roster, struct tracee *tracee) {
    detach(roster, tracee);
    pages_unmap(tracee->stream.buffer, STREAM_BUFFER_SIZE);
    *tracee = (struct tracee){0};
}

void roster_reap(struct roster *roster) {
    for (unsigned slot = 0; slot < roster->end; slot++) {
        struct tracee *tracee = &roster->tracees[slot];
        if (!tracee->ended)
            continue;
        if (!tap_is_open(&tracee->tap))
            has_been_busy(tracee, host_thread_at(slot)->cpu_time);
        tracee->described = false;
        describe(roster, slot);
        if (tracee->stream.records)
            output_flush(roster->output, &tracee->stream);
        release(roster, tracee);
        host_thread_set_state(host_thread_at(slot), THREAD_FREE);
    }
}

void roster_add_record(struct roster *roster, struct tracee *tracee, const struct record *record) {
    if (!tracee->stream.buffer) {
        void *buffer = pages_map_unforked(STREAM_BUFFER_SIZE);
        if (!buffer) {
            roster->subject->totals.lost_samples++;
            return;
        }
        char file[sizeof tracee->stream.file];
        /* Threads that follow each other share a file, since each takes a block of the disk. */
        unsigned slot = (unsigned)(tracee - roster->tracees);
        snprintf(file, sizeof file, THREAD_FILE_PREFIX "%u.zst", slot + 1);
        stream_init(&tracee->stream, file, tracee->id, buffer, STREAM_BUFFER_SIZE);
        describe(roster, slot);
    }
    output_add(roster->output, &tracee->stream, record);
}

void roster_flush(struct roster *roster) {
    tell_shortfall(roster);
    for (unsigned slot = 0; slot < roster->end; slot++) {
        if (roster->tracees[slot].id)
            describe(roster, slot);
    }
    for (unsigned slot = 0; slot < roster->end; slot++) {
        if (roster->tracees[slot].stream.records)
            output_flush(roster->output, &roster->tracees[slot].stream);
    }
}

void roster_deinit(struct roster *roster) {
    for (unsigned slot = 0; slot < roster->end; slot++)
        release(roster, &roster->tracees[slot]);
}
