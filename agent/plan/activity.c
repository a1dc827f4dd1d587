#include "agent/plan/activity.h"

/* A scheduler's tick at 250 Hz, which is when a busy thread gives way to another. */
#define TIME_SLICE (4 * MILLISECOND)
#define LONGEST_TURN (10 * SECOND)
#define SHORTEST_HORIZON (60 * MILLISECOND)
#define HORIZON_PERIODS 12
#define HORIZON_TURNS 3
#define FADING_TIME (100.0 * MILLISECOND)

void activity_set_thread(struct activity *activity, unsigned slot, uint32_t id, uint64_t now) {
    struct active_thread *thread = &activity->threads[slot];
    /* One that has ended keeps its counts, for its last samples are still to come. */
    if (!id)
        thread->id = 0;
    else if (thread->id != id)
        *thread = (struct active_thread){.id = id, .last_seen = now, .in_round = thread->in_round};
    activity->end = MAX(activity->end, slot + 1);
}

static uint64_t role_of(struct activity *activity, uint64_t function) {
    unsigned role = 0;
    while (role < MOST_ROLES && activity->role_functions[role] &&
           activity->role_functions[role] != function)
        role++;
    if (role == MOST_ROLES)
        return UINT64_C(1) << hash_bits(function, 32) % MOST_ROLES;
    activity->role_functions[role] = function;
    return UINT64_C(1) << role;
}

/* A newcomer takes the last place along with its count, as in the Space-Saving algorithm. Counts
 * are halved now and then, so that a thread's role follows what it does. */
static void count_function(struct activity *activity, struct active_thread *thread, uint64_t start,
                           uint32_t size) {
    enum { MOST_SAMPLES = 256 };
    struct counted_function *first = thread->functions, *at = first,
                            *last = first + COUNT_OF(thread->functions) - 1;
    uint64_t before = first->start;
    while (at < last && at->start != start)
        at++;
    struct counted_function counted = {start, size, at->samples + 1};
    for (; at > first && at[-1].samples < counted.samples; at--)
        at[0] = at[-1];
    *at = counted;
    for (at = first; counted.samples >= MOST_SAMPLES && at <= last; at++)
        at->samples /= 2;
    if (first->start != before)
        thread->role = role_of(activity, first->start);
}

void activity_note_sample(struct activity *activity, unsigned slot, uint64_t time, uint64_t weight,
                          uint64_t function, uint32_t function_size) {
    struct active_thread *thread = &activity->threads[slot];
    thread->last_seen = MAX(thread->last_seen, time);
    thread->sampled_time += weight;
    activity->sampled_time += (double)weight;
    if (function)
        count_function(activity, thread, function, function_size);
}

void activity_tick(struct activity *activity, uint64_t now, uint64_t period) {
    double elapsed = activity->last_tick ? (double)(now - activity->last_tick) : 0;
    activity->last_tick = now;
    activity->elapsed_time += elapsed;
    double cpus = activity->sampled_time / MAX(activity->elapsed_time, MILLISECOND);
    double kept = FADING_TIME / (FADING_TIME + elapsed);
    activity->sampled_time *= kept;
    activity->elapsed_time *= kept;

    activity->horizon = MAX(activity->horizon, SHORTEST_HORIZON);
    activity->active = 0;
    for (unsigned slot = 0; slot < activity->end; slot++)
        activity->active += activity->threads[slot].id &&
                            activity_is_recent(activity, activity->threads[slot].last_seen);
    activity->turn =
        MIN((uint64_t)(activity->active * (double)TIME_SLICE / MAX(cpus, 0.5)), LONGEST_TURN);
    /* A thread is sampled only every few turns if the period is longer than its slice. */
    activity->horizon = MAX(SHORTEST_HORIZON, HORIZON_PERIODS * period) +
                        HORIZON_TURNS * activity->turn * MAX(period / TIME_SLICE, 1);
}
