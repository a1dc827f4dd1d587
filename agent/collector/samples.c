#include "agent/collector/samples.h"

#include "agent/base/pages.h"
#include "agent/watch/feedback.h"
#include "common/code/access.h"

#include <unistd.h>

/* A larger one will have stores that are never sampled, so they are not worth counting. */
#define LARGEST_COUNTED_FUNCTION 512
/* A ring full of the smallest. */
#define MOST_SAMPLES_AT_ONCE (RING_SIZE / 64)

/* A wrong candidate's "address" is whatever its registers held, which may be the host's data. */
static bool is_mapped(uint64_t address) {
    char byte;
    return host_read(address, &byte, 1) == 1;
}

/* The hardware gives the address and the direction. The instruction adds the size, if it agrees. */
static struct access sampled_access(const struct function *function,
                                    const struct perf_sample *sample) {
    uint8_t direction = memory_direction(sample->data_source);
    struct access access;
    if (!function || !access_at_breakpoint(function, sample->ip, &(struct registers){0}, &access) ||
        !(access.flags & direction))
        access = (struct access){sample->ip, 0, 0, direction};
    access.address = sample->address & ARCH_ADDRESS_MASK;
    return access;
}

/* After an unload, other code may lie where the sample was taken. */
static bool is_stale(const struct raw_sample *raw) {
    return raw->perf.time < modules_last_unload &&
           !module_get(module_at(raw->perf.ip, ASKER_COLLECTOR))->permanent;
}

static bool find_access(struct rounds *rounds, unsigned slot, const struct function *function,
                        const struct raw_sample *raw, struct access *access) {
    if (raw->origin == ORIGIN_WATCH)
        *access = access_at_watchpoint(function, raw->perf.ip, &raw->registers, raw->perf.address);
    else if (raw->origin == ORIGIN_MEMORY)
        *access = sampled_access(function, &raw->perf);
    else if (!function)
        *access = (struct access){.flags = ACCESS_UNDECODED};
    else if (raw->origin == ORIGIN_PROBE
                 ? !access_at_breakpoint(function, raw->perf.ip, &raw->registers, access)
                 : !feedback_choose_access(rounds, slot, function, raw, access))
        return false;
    if (raw->origin == ORIGIN_CLOCK && access->instruction && !(access->flags & ACCESS_WRITE) &&
        modules_is_constant(access->instruction, access->address))
        access->flags |= ACCESS_CONSTANT;
    if (function && function->has_atomic)
        access->flags |= ACCESS_NEAR_ATOMIC;
    return true;
}

static uint32_t find_callers(const struct raw_sample *raw) {
    struct frame frame = sampled_frame(raw);
    uint64_t slot;
    struct stack_window window = {frame.stack, frame.stack + raw->perf.stack.size,
                                  raw->perf.stack.data};
    struct walk walk;
    if (!frame_step(&frame, call_stacks_rule(raw->perf.ip, ASKER_COLLECTOR), &window, &slot))
        return 0;
    call_stacks_walk(frame, &window, ASKER_COLLECTOR, &walk);
    return call_stacks_intern(&walk);
}

static bool describe_access(struct address_map *map, const struct host_thread *thread,
                            const struct raw_sample *raw, const struct access *access,
                            struct sample_record *sample) {
    uint64_t inside =
        raw->origin == ORIGIN_WATCH ? MAX(access->address, raw->perf.address) : access->address;
    uint64_t object = inside ? address_map_object(map, inside, raw->perf.time, thread) : 0;
    if (inside && !object && (raw->origin == ORIGIN_CLOCK || raw->origin == ORIGIN_EVENT) &&
        !is_mapped(inside))
        return false;
    sample->flags = access->flags;
    sample->instruction = access->instruction ? address_map_location(map, access->instruction) : 0;
    sample->address = access->address;
    sample->size = access->size;
    sample->object = object;
    if (raw->origin == ORIGIN_MEMORY)
        return true;
    uint64_t stack = sampled_frame(raw).stack - STACK_OFFSET_BIAS;
    bool on_own_stack = stack >= thread->stack_low && access->address > stack &&
                        access->address < thread->stack_high;
    sample->stack_offset = on_own_stack ? access->address - stack : 0;
    sample->word = raw->origin == ORIGIN_WATCH ? raw->perf.address : 0;
    return true;
}

/* Returns false if the sample says nothing. */
static bool account_for(struct subject *subject, struct tracee *tracee,
                        const struct raw_sample *raw, struct sample_record *sample) {
    if (raw->origin == ORIGIN_MEMORY) {
        sample->weight = raw->perf.period;
        sample->data_source = raw->perf.data_source;
        sample->latency = raw->perf.latency;
        /* IBS samples all operations, and its skid can bring in the kernel's. */
        return memory_direction(raw->perf.data_source) &&
               !is_kernel_address(raw->perf.ip | raw->perf.address);
    }
    if (raw->origin == ORIGIN_CLOCK) {
        sample->weight = raw->perf.period + tracee->cut_off;
        tracee->cut_off = 0;
        subject->totals.samples++;
        budget_note_sample(&subject->budget, sample->weight);
    } else if (raw->origin == ORIGIN_EVENT) {
        sample->weight = raw->perf.period;
    }
    return true;
}

/* Gives the branches as locations. The kernel's own, and those on a wrong path, are left out. */
static struct bytes locate_branches(struct address_map *map, struct bytes recorded,
                                    uint64_t located[MOST_BRANCHES][BRANCH_WORDS]) {
    unsigned count = 0;
    for (uint64_t entry[BRANCH_WORDS]; count < MOST_BRANCHES && TAKE(&recorded, entry);) {
        if (is_kernel_address(entry[0] | entry[1]) ||
            branch_flags(entry[2]).speculation == BRANCH_ON_WRONG_PATH)
            continue;
        located[count][0] = address_map_location(map, entry[0]);
        located[count][1] = address_map_location(map, entry[1]);
        located[count++][2] = entry[2];
    }
    return (struct bytes){located, count * sizeof *located};
}

void samples_read_totals(struct roster *roster, struct tracee *tracee) {
    for (unsigned i = 0; tap_is_open(&tracee->tap) && i < roster->plan.count; i++) {
        const struct planned_event *event = &roster->plan.events[i];
        uint64_t buffer[3 + 2 * MOST_PLANNED];
        ssize_t size = event->attributes.sample_type & PERF_SAMPLE_READ
                           ? read(tracee->tap.descriptors[i], buffer, sizeof buffer)
                           : 0;
        struct perf_counters counters;
        struct changes changes;
        if (size > 0 && perf_counters_parse(event->attributes.read_format,
                                            &(struct bytes){buffer, (uint64_t)size}, &counters))
            roster_add_record(
                roster, tracee,
                &(struct record){RECORD_SAMPLE, .sample = {.time = time_now(),
                                                           .origin = ORIGIN_TOTALS,
                                                           .cpu = NO_CPU,
                                                           .counters = readings_advance(
                                                               &tracee->readings, &tracee->tap.ring,
                                                               event, &counters, &changes)}});
    }
}

static void note_activity(struct activity *activity, struct tracee *tracee, unsigned slot,
                          const struct function *function, const struct sample_record *sample) {
    activity_note_sample(activity, slot, sample->time, sample->weight,
                         function ? function->start : 0,
                         function ? (uint32_t)(function->end - function->start) : 0);
    const struct counted_function *main = activity->threads[slot].functions;
    if (!function || main->start != function->start || main->start == tracee->function)
        return;
    tracee->function = main->start;
    tracee->function_size = main->size;
    tracee->function_stores =
        main->size <= LARGEST_COUNTED_FUNCTION ? function_count_stores(function) + 1 : 0;
    tracee->described = false;
}

static void add_counters(struct tracee *tracee, const struct ring *ring,
                         const struct raw_sample *raw, struct changes *changes,
                         struct sample_record *sample) {
    sample->counters =
        readings_advance(&tracee->readings, ring, raw->event, &raw->perf.counters, changes);
    /* The clock stops with its group while the PMU is lent to another. */
    if (changes->running && changes->enabled > changes->running)
        sample->weight = (uint64_t)((double)sample->weight * (double)changes->enabled /
                                    (double)changes->running);
}

static bool is_suspect(struct rounds *rounds, uint64_t address) {
    const struct target *target = targets_find(&rounds->planner.targets, address);
    return target && target_is_suspect(target);
}

static void take_sample(struct rounds *rounds, struct tracee *tracee, const struct ring *ring,
                        const struct raw_sample *raw) {
    struct roster *roster = rounds->roster;
    struct address_map *map = roster->map;
    struct record record = {
        RECORD_SAMPLE,
        .sample = {.time = raw->perf.time, .origin = raw->origin, .cpu = raw->perf.cpu}};
    if (!account_for(roster->subject, tracee, raw, &record.sample))
        return;
    unsigned slot = (unsigned)(tracee - roster->tracees);
    uint64_t branches[MOST_BRANCHES][BRANCH_WORDS];
    struct changes changes;
    record.sample.location = address_map_location(map, raw->perf.ip);
    record.sample.branches = locate_branches(map, raw->perf.branches, branches);
    if (raw->perf.counters.count)
        add_counters(tracee, ring, raw, &changes, &record.sample);
    topology_note_cpu(&map->topology, roster->output, raw->perf.cpu);
    tracee->last_active = MAX(tracee->last_active, raw->perf.time);
    if (raw->origin != ORIGIN_MEMORY) {
        stack_frames_note_sample(&map->frames, host_thread_at(slot), raw, map->epoch);
        record.sample.callers = is_stale(raw) ? 0 : address_map_stack(map, find_callers(raw));
    }
    bool in_agent = module_is_agent(module_at(raw->perf.ip, ASKER_COLLECTOR));
    const struct function *function =
        in_agent || is_stale(raw) ? NULL : functions_find(rounds->functions, raw->perf.ip);
    if (raw->origin == ORIGIN_CLOCK) {
        note_activity(&rounds->planner.activity, tracee, slot, function, &record.sample);
        roster->subject->totals.hook_time += in_agent ? record.sample.weight : 0;
    }
    struct access access = {0};
    if (in_agent || !find_access(rounds, slot, function, raw, &access) ||
        !describe_access(map, host_thread_at(slot), raw, &access, &record.sample))
        access = (struct access){0};
    if (raw->origin == ORIGIN_CLOCK && roster_was_only_preempted(roster, tracee) &&
        record.sample.address)
        record.sample.flags |= ACCESS_AFTER_PREEMPTION;
    if (raw->origin == ORIGIN_WATCH || raw->origin == ORIGIN_PROBE) {
        if (!feedback_note_hit(rounds, tracee, raw, &access, &record.sample))
            return;
    } else if (access.instruction && raw->origin != ORIGIN_EVENT &&
               !(access.flags & ACCESS_CONSTANT)) {
        feedback_note_access(rounds, slot, raw, &access);
    }
    if (access.address && !record.sample.object && is_suspect(rounds, access.address))
        record.sample.object = address_map_untracked_object(map, access.address);
    roster_add_record(roster, tracee, &record);
}

unsigned samples_drain(struct tap *tap, struct tracee *tracee, struct rounds *rounds) {
    unsigned count = 0;
    /* The bound keeps a thread that samples faster than this from holding the collector here. */
    for (struct raw_sample raw; count < MOST_SAMPLES_AT_ONCE &&
                                tap_take(tap, &raw, &rounds->roster->subject->totals.lost_samples);
         count++)
        take_sample(rounds, tracee, &tap->ring, &raw);
    return count;
}
