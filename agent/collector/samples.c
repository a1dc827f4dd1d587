#include "agent/collector/samples.h"

#include "agent/base/pages.h"
#include "common/code/access.h"

/* A thread's own stack is seldom shared, so it has less claim on the watchpoints. */
#define OWN_STACK_DISCOUNT 4

static enum sample_origin origin_of(const struct raw_sample *raw) {
    return !raw->breakpoint             ? ORIGIN_CLOCK
           : raw->breakpoint == raw->pc ? ORIGIN_PROBE
                                        : ORIGIN_WATCH;
}

/* A wrong candidate's "address" is whatever its registers held, which may be the host's data. */
static bool is_mapped(uint64_t address) {
    char byte;
    return host_read(address, &byte, 1) == 1;
}

static bool find_access(struct functions *functions, const struct raw_sample *raw,
                        struct access *access) {
    unsigned module = module_at(raw->pc, ASKER_COLLECTOR);
    /* After an unload, other code may lie where the sample was taken. */
    bool stale = !module_get(module)->permanent && raw->time < modules_last_unload;
    if (module_is_agent(module))
        return false;
    const struct function *function = stale ? NULL : functions_find(functions, raw->pc);
    if (origin_of(raw) == ORIGIN_WATCH)
        *access = access_at_watchpoint(function, raw->pc, &raw->registers, raw->breakpoint);
    else if (!function)
        *access = (struct access){.flags = ACCESS_UNDECODED};
    else if (!(origin_of(raw) == ORIGIN_PROBE ? access_at_breakpoint : access_before_interrupt)(
                 function, raw->pc, &raw->registers, access))
        return false;
    if (function && function->has_atomic)
        access->flags |= ACCESS_NEAR_ATOMIC;
    return true;
}

static uint32_t find_callers(const struct raw_sample *raw) {
    struct frame frame = sampled_frame(raw);
    uint64_t slot;
    struct stack_window window = {frame.stack, frame.stack + raw->stack_size,
                                  (const char *)raw->stack};
    struct walk walk;
    if (!frame_step(&frame, call_stacks_rule(raw->pc, ASKER_COLLECTOR), &window, &slot))
        return 0;
    call_stacks_walk(frame, &window, ASKER_COLLECTOR, &walk);
    return call_stacks_intern(&walk);
}

static void note_target(struct rounds *rounds, unsigned slot, const struct raw_sample *raw,
                        const struct access *access) {
    const struct host_thread *thread = host_thread_at(slot);
    struct sighting sighting = {.kind = BREAK_ON_ACCESS,
                                .address = access->address,
                                .time = raw->time,
                                .slot = slot,
                                .write = access->flags & ACCESS_WRITE};
    if (origin_of(raw) == ORIGIN_CLOCK) {
        sighting.heat = raw->period;
        sighting.instruction = rounds->roster->members[slot].last_instruction = access->instruction;
    } else if (origin_of(raw) == ORIGIN_PROBE) {
        sighting.heat = rounds->target.elusive ? 0 : rounds->target.heat / ROUND_HITS;
    } else {
        sighting.address = raw->breakpoint;
    }
    if (access->address >= thread->stack_low && access->address < thread->stack_high)
        sighting.heat /= OWN_STACK_DISCOUNT;
    sighting.shared =
        shared_mappings_find(&rounds->roster->map->shared, sighting.address, raw->time);
    if (sighting.address && (sighting.shared || rounds->roster->rings > 1))
        targets_note(&rounds->targets, &sighting);

    bool bytes_wanted = origin_of(raw) == ORIGIN_WATCH && (access->flags & ACCESS_IMPRECISE) &&
                        target_is_suspect(&rounds->target);
    bool elusive =
        origin_of(raw) == ORIGIN_CLOCK && targets_is_elusive(&rounds->targets, access->instruction);
    if (access->instruction && (!access->address || bytes_wanted || elusive)) {
        sighting.kind = BREAK_ON_EXECUTION;
        sighting.shared = false;
        sighting.address = access->instruction;
        sighting.heat = bytes_wanted ? MILLISECOND : sighting.heat;
        targets_note(&rounds->targets, &sighting);
    }
}

static bool describe_access(struct address_map *map, const struct host_thread *thread,
                            const struct raw_sample *raw, const struct access *access,
                            struct sample_record *sample) {
    uint64_t inside =
        origin_of(raw) == ORIGIN_WATCH ? MAX(access->address, raw->breakpoint) : access->address;
    uint64_t object = inside ? address_map_object(map, inside, raw->time, thread) : 0;
    if (inside && !object && origin_of(raw) == ORIGIN_CLOCK && !is_mapped(inside))
        return false;
    sample->flags = access->flags;
    sample->instruction = access->instruction ? address_map_location(map, access->instruction) : 0;
    sample->address = access->address;
    sample->size = access->size;
    sample->object = object;
    sample->callers = access->size ? address_map_stack(map, find_callers(raw)) : 0;
    uint64_t stack = sampled_frame(raw).stack - STACK_OFFSET_BIAS;
    bool on_own_stack = stack >= thread->stack_low && access->address > stack &&
                        access->address < thread->stack_high;
    sample->stack_offset = on_own_stack ? access->address - stack : 0;
    sample->word = origin_of(raw) == ORIGIN_WATCH ? raw->breakpoint : 0;
    return true;
}

unsigned samples_drain(struct ring *ring, struct member *member, struct functions *functions,
                       struct rounds *rounds) {
    struct roster *roster = rounds->roster;
    struct totals *totals = &roster->subject->totals;
    unsigned count = 0, slot = (unsigned)(member - roster->members);
    /* The bound keeps a thread that samples faster than this from holding the collector here. */
    for (struct raw_sample raw;
         count < 2 * RING_SAMPLES && ring_take(ring, &raw, &totals->lost_samples); count++) {
        struct record record = {RECORD_SAMPLE,
                                .sample = {.time = raw.time,
                                           .origin = origin_of(&raw),
                                           .cpu = raw.cpu,
                                           .location = address_map_location(roster->map, raw.pc)}};
        if (origin_of(&raw) == ORIGIN_CLOCK) {
            record.sample.weight = raw.period;
            totals->samples++;
            rounds_earn(rounds, raw.period);
        } else {
            rounds_charge_hit(rounds);
        }
        member->last_active = MAX(member->last_active, raw.time);
        stack_frames_note_sample(&roster->map->frames, host_thread_at(slot), &raw,
                                 roster->map->epoch);
        struct access access;
        if (find_access(functions, &raw, &access) &&
            describe_access(roster->map, host_thread_at(slot), &raw, &access, &record.sample))
            note_target(rounds, slot, &raw, &access);
        roster_add_record(roster, member, &record);
    }
    return count;
}
