#include "common/sharing/overlap.h"

/* Whether a thread went straight from one hit to the next, as far as its own clock can tell. One
 * that spins for its turn does not. */
static bool went_straight_on(const struct overlap_thread *thread, const struct overlap_hit *earlier,
                             const struct overlap_hit *hit) {
    double ran = (double)(hit->ran - earlier->ran);
    return !hit->waited && ran <= thread->stride * thread->trap_time * SPARSE_TRAPS + SWITCH_TIME &&
           (double)(hit->time - earlier->time) - ran > thread->trap_time;
}

/* `before` is another thread's, and `earlier` the same thread's previous hit, or NULL. */
static enum overlap classify(const struct overlap_thread *threads, const struct overlap_hit *hit,
                             const struct overlap_hit *before, const struct overlap_hit *earlier) {
    const struct overlap_thread *thread = &threads[hit->thread], *other = &threads[before->thread];
    double gap = (double)(hit->time - before->time);
    if (hit->cpu != before->cpu &&
        gap < SIMULTANEOUS_TRAPS * MIN(thread->trap_time, other->trap_time))
        return OVERLAP_SIMULTANEOUS;
    if (!earlier || are_pinned_together(thread->pinned_cpu, other->pinned_cpu))
        return OVERLAP_NONE;
    /* The other must have been ready all along, or else this one may have woken it. */
    if (thread->stride)
        return thread->ready && other->ready && !before->waited &&
                       went_straight_on(thread, earlier, hit)
                   ? OVERLAP_PREEMPTED
                   : OVERLAP_NONE;
    if (gap <= SPARSE_TRAPS * MAX(thread->trap_time, other->trap_time) && hit->cpu != before->cpu)
        return OVERLAP_NONE;
    return hit->cpu != before->cpu ? OVERLAP_ALTERNATING : OVERLAP_ALTERNATING_ON_ONE_CPU;
}

void overlap_find(struct overlap_hit *hits, size_t count, struct overlap_thread *threads,
                  size_t thread_count) {
    for (size_t i = 0; i < thread_count; i++)
        threads[i].latest_hit = UINT32_MAX;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *latest = &threads[hits[i].thread].latest_hit;
        hits[i].overlap = i && hits[i - 1].thread != hits[i].thread
                              ? (uint8_t)classify(threads, &hits[i], &hits[i - 1],
                                                  *latest == UINT32_MAX ? NULL : &hits[*latest])
                              : OVERLAP_NONE;
        *latest = i;
    }
}
