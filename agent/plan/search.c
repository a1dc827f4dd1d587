#include "agent/plan/search.h"

/* Roles whose threads do not run in this many rounds are passed over. */
#define MOST_TRIES 4

static unsigned count_groups(uint64_t line_size, unsigned watchpoints) {
    return howmany((unsigned)(line_size / WORD_SIZE), watchpoints);
}

word_set search_words(const struct search *search, unsigned half, uint64_t line_size,
                      unsigned watchpoints) {
    unsigned first = (search->group + half) % count_groups(line_size, watchpoints) * watchpoints;
    return (word_set)(((1U << watchpoints) - 1) << first & ((1U << line_size / WORD_SIZE) - 1));
}

uint64_t search_roles_of(const struct targets *targets, const struct activity *activity,
                         uint64_t line, unsigned slot) {
    const struct active_thread *thread = &activity->threads[slot];
    bool near = thread->last_line / REGION_SIZE == line / REGION_SIZE ||
                targets_is_near(targets, line, slot);
    return thread->role | (uint64_t)near << MOST_ROLES;
}

/* Leaves out those whose threads have had less than `least_time` in all. */
static uint64_t roles_with_time(const struct targets *targets, const struct activity *activity,
                                const struct target *target, uint64_t least_time) {
    uint64_t roles = 0, times[MOST_ROLES + 1] = {0};
    for (unsigned slot = 0; slot < activity->end; slot++) {
        const struct active_thread *thread = &activity->threads[slot];
        if (!thread->id || !activity_is_recent(activity, thread->last_seen) ||
            (target->user_count == 1 && slot == target->users[0].slot))
            continue;
        for (uint64_t own = search_roles_of(targets, activity, target->entry.address, slot); own;
             own &= own - 1) {
            int role = __builtin_ctzll(own);
            times[role] += thread->sampled_time;
            roles |= (uint64_t)(times[role] >= least_time) << role;
        }
    }
    return roles;
}

uint64_t search_roles(const struct targets *targets, const struct activity *activity,
                      const struct target *target) {
    return roles_with_time(targets, activity, target, 0);
}

/* A search does not wait for a role that is too idle to matter to the verdict. */
static uint64_t needed_roles(const struct targets *targets, const struct activity *activity,
                             const struct target *target) {
    unsigned slot = target->users[0].slot;
    uint64_t time = slot == OTHER_PROCESS ? 0 : activity->threads[slot].sampled_time;
    return roles_with_time(targets, activity, target,
                           (uint64_t)((double)time * LEAST_RIVAL_TIME / CHANCE_FACTOR));
}

bool search_advance(const struct targets *targets, const struct activity *activity,
                    struct target *target, const struct round *round, unsigned watchpoints) {
    struct search *search = &target->search;
    uint64_t roles = needed_roles(targets, activity, target);
    bool done = true;
    for (unsigned half = 0; half < SEARCH_HALVES; half++) {
        word_set words = search_words(search, half, round->line_size, watchpoints);
        for (const struct watcher *watcher = round->watchers;
             watcher < round->watchers + round->watcher_count; watcher++) {
            if (watcher_was_exposed(watcher) && watcher_words(round, watcher) == words) {
                search->roles[half] |= watcher->role;
                search->threads[half] |= slot_bit(watcher->slot);
            }
        }
        /* In a flat profile, a thread's role changes by chance from round to round. */
        for (unsigned slot = 0; activity->end <= 64 && slot < activity->end; slot++) {
            if (search->threads[half] & slot_bit(slot))
                search->roles[half] |= search_roles_of(targets, activity, round->address, slot);
        }
        search->announced[half] |= round->joint && round->words == words;
        done &= !(roles & ~search->roles[half]) && (search->announced[half] || !target->shared);
    }
    if (!done && ++search->tries < MOST_TRIES)
        return false;
    unsigned group = search->group + SEARCH_HALVES;
    bool complete = group >= count_groups(round->line_size, watchpoints);
    bool keeps_threads = complete && !search->group && target->searches % 2 == 0;
    *search = (struct search){
        .threads = {search->threads[0] * keeps_threads, search->threads[1] * keeps_threads},
        .group = (uint8_t)(complete ? 0 : group)};
    return complete;
}
