#include "agent/watch/candidates.h"

static void put_up(struct rounds *rounds, unsigned slot, const struct raw_sample *raw,
                   const struct access *access) {
    const struct host_thread *thread = host_thread_at(slot);
    if (!access->address ||
        (access->address >= thread->stack_low && access->address < thread->stack_high))
        return;
    struct sighting sighting = {.kind = BREAK_ON_ACCESS,
                                .address = access->address,
                                .time = raw->perf.time,
                                .heat = raw->perf.period / MOST_AHEAD,
                                .slot = slot,
                                .write = access->flags & ACCESS_WRITE,
                                .shared = shared_mappings_find(&rounds->roster->map->shared,
                                                               access->address, raw->perf.time)};
    if (sighting.shared || rounds->roster->rings > 1)
        targets_note(&rounds->targets, &sighting);
}

bool candidates_choose(struct rounds *rounds, unsigned slot, const struct function *function,
                       const struct raw_sample *raw, struct access *chosen) {
    bool found = access_before_interrupt(function, raw->perf.ip, &raw->registers, chosen);
    if (raw->origin != ORIGIN_CLOCK || (found && !(chosen->flags & ACCESS_CANDIDATE)))
        return found;
    struct access ahead[MOST_AHEAD];
    unsigned count = accesses_ahead(function, raw->perf.ip, &raw->registers, ahead);
    bool settled = found && targets_is_suspect(&rounds->targets, chosen->address);
    for (unsigned i = 0; i < count && !settled; i++) {
        settled = targets_is_suspect(&rounds->targets, ahead[i].address);
        if (settled || !found)
            *chosen = ahead[i];
        else if (ahead[i].instruction != chosen->instruction)
            put_up(rounds, slot, raw, &ahead[i]);
        found = true;
    }
    return found;
}
