#include "agent/watch/feedback.h"

#include "agent/watch/breakpoints.h"

/* A thread's own stack is seldom shared, so it has less claim on the watchpoints. */
#define OWN_STACK_DISCOUNT 4
/* Processors that trap before the access have instructions of this one size. */
#define TRAPPED_INSTRUCTION_SIZE 4

static bool is_on_own_stack(unsigned slot, uint64_t address) {
    const struct host_thread *thread = host_thread_at(slot);
    return address >= thread->stack_low && address < thread->stack_high;
}

static void note(struct rounds *rounds, unsigned slot, const struct raw_sample *raw,
                 const struct access *access, uint64_t weight) {
    bool shared =
        shared_mappings_find(&rounds->roster->map->shared, access->address, raw->perf.time);
    if (shared || rounds->roster->rings > 1 || !access->address)
        planner_note_access(&rounds->planner,
                            &(struct seen_access){.address = access->address,
                                                  .instruction = access->instruction,
                                                  .time = raw->perf.time,
                                                  .weight = weight,
                                                  .slot = slot,
                                                  .write = access->flags & ACCESS_WRITE,
                                                  .shared = shared});
}

void feedback_note_access(struct rounds *rounds, unsigned slot, const struct raw_sample *raw,
                          const struct access *access) {
    uint64_t weight = raw->origin == ORIGIN_CLOCK ? raw->perf.period : 0;
    weight /= is_on_own_stack(slot, access->address) ? OWN_STACK_DISCOUNT : 1;
    note(rounds, slot, raw, access, weight);
    /* An access that straddles two lines may be waiting for either. */
    uint64_t line_size = rounds->planner.targets.line_size;
    struct access rest = *access;
    rest.address = roundup(access->address + 1, line_size);
    if (access->address && access->address + access->size > rest.address)
        note(rounds, slot, raw, &rest, weight);
}

static bool is_suspect(struct rounds *rounds, uint64_t address) {
    const struct target *target = targets_find(&rounds->planner.targets, address);
    return target && (target->shared || target_is_suspect(target));
}

bool feedback_choose_access(struct rounds *rounds, unsigned slot, const struct function *function,
                            const struct raw_sample *raw, struct access *chosen) {
    bool found = access_before_interrupt(function, raw->perf.ip, &raw->registers, chosen);
    if (raw->origin != ORIGIN_CLOCK || (found && !(chosen->flags & ACCESS_CANDIDATE)))
        return found;
    struct access ahead[MOST_AHEAD];
    unsigned count = accesses_ahead(function, raw->perf.ip, &raw->registers, ahead);
    bool settled = found && is_suspect(rounds, chosen->address);
    for (unsigned i = 0; i < count && !settled; i++) {
        settled = is_suspect(rounds, ahead[i].address);
        if (settled || !found)
            *chosen = ahead[i];
        else if (ahead[i].instruction != chosen->instruction && ahead[i].address &&
                 !is_on_own_stack(slot, ahead[i].address) &&
                 !modules_is_constant(ahead[i].instruction, ahead[i].address))
            note(rounds, slot, raw, &ahead[i], raw->perf.period / MOST_AHEAD);
        found = true;
    }
    return found;
}

static void note_way(struct rounds *rounds, unsigned slot, const struct watch *watch,
                     const struct access *access, struct sample_record *record) {
    if (access->instruction && !(watch && watch->round->plan.stride))
        rounds->last_hits[slot] =
            (struct last_hit){record->word, access->instruction, (uint32_t)record->callers};
    if (watch && watch->routes.latest) {
        record->join = address_map_location(rounds->roster->map, watch->routes.join.to);
        record->route = address_map_location(rounds->roster->map, watch->routes.latest);
    }
}

bool feedback_note_hit(struct rounds *rounds, struct tracee *tracee, const struct raw_sample *raw,
                       const struct access *access, struct sample_record *record) {
    unsigned slot = (unsigned)(tracee - rounds->roster->tracees);
    struct watch *watch = rounds_watch_of(rounds, tracee, raw->perf.time);
    struct round *plan = watch ? &watch->round->plan : NULL;
    struct hit hit = {.kind = raw->origin == ORIGIN_WATCH ? BREAK_ON_ACCESS : BREAK_ON_EXECUTION,
                      .watched = raw->perf.address,
                      .instruction = access->instruction,
                      .address = access->address,
                      .resume = raw->perf.ip +
                                (ARCH_NATIVE.traps_before_access ? TRAPPED_INSTRUCTION_SIZE : 0),
                      .time = raw->perf.time,
                      .ran = raw->ran,
                      .cpu = raw->perf.cpu,
                      .size = access->size,
                      .write = access->flags & ACCESS_WRITE,
                      .waited = watch && watch_has_waited(watch)};
    planner_note_hit(&rounds->planner, plan, slot, &hit, access->flags & ACCESS_IMPRECISE);
    if (watch &&
        ((hit.kind == BREAK_ON_EXECUTION &&
          routes_note_hit(&watch->routes, hit.watched, hit.time >= watch->round->armed_time)) ||
         !round_note_hit(plan, watch->watcher, &hit)))
        return false;
    record->ran = hit.ran;
    record->waited = hit.waited;
    if (record->word)
        note_way(rounds, slot, watch, access, record);
    return true;
}
