#include "common/sharing/overlap.h"

/* Whether a thread went straight from one hit to the next, as far as its own clock can tell. One
 * that spins for its turn does not. Sparse hits come irregularly, and so get more slack. */
static bool went_straight_on(const struct overlap_thread *thread, double ran) {
    double usual = thread->gaps ? thread->gap_sum / thread->gaps : 0;
    double traps = thread->stride * thread->trap_time;
    return ran <= (usual < SPARSE_TRAPS * traps ? STEADY_GAP_RATIO : RANDOM_GAP_RATIO) *
                          MAX(usual, traps) +
                      SWITCH_TIME;
}

/* The other thread must have been ready all along, or else this one may have woken it. */
static enum overlap classify_in_test(const struct overlap_thread *thread,
                                     const struct overlap_thread *other,
                                     const struct overlap_hit *hit,
                                     const struct overlap_hit *earlier) {
    double ran = (double)(hit->ran - earlier->ran);
    if (hit->waited || hit[-1].waited || !thread->ready || !other->ready)
        return OVERLAP_NONE;
    if (!went_straight_on(thread, ran))
        return OVERLAP_AFTER_TURN;
    bool preempted = (double)(hit->time - earlier->time) - ran > thread->trap_time;
    return preempted ? OVERLAP_PREEMPTED : OVERLAP_NONE;
}

/* The hit before is another thread's. `earlier` is the same thread's previous hit, or NULL. */
static enum overlap classify(const struct overlap_thread *threads, const struct overlap_hit *hit,
                             const struct overlap_hit *earlier) {
    const struct overlap_thread *thread = &threads[hit->thread], *other = &threads[hit[-1].thread];
    double gap = (double)(hit->time - hit[-1].time);
    bool same_cpu = hit->cpu == hit[-1].cpu;
    if (!same_cpu && gap < SIMULTANEOUS_TRAPS * MIN(thread->trap_time, other->trap_time))
        return OVERLAP_SIMULTANEOUS;
    if (!earlier || are_pinned_together(thread->pinned_cpu, other->pinned_cpu))
        return OVERLAP_NONE;
    if (thread->stride)
        return classify_in_test(thread, other, hit, earlier);
    return same_cpu ? OVERLAP_ALTERNATING_ON_ONE_CPU
           : gap > SPARSE_TRAPS * MAX(thread->trap_time, other->trap_time) ? OVERLAP_ALTERNATING
                                                                           : OVERLAP_NONE;
}

static void measure_gaps(const struct overlap_hit *hits, size_t count,
                         struct overlap_thread *threads) {
    for (size_t i = 1; i < count; i++) {
        uint64_t gap = hits[i].ran - hits[i - 1].ran;
        struct overlap_thread *thread = &threads[hits[i].thread];
        if (hits[i].thread != hits[i - 1].thread || gap >= LEAST_EXPOSURE)
            continue;
        thread->gaps++;
        thread->gap_sum += (double)gap;
        /* A trap that makes no hit is quicker than those that were timed. */
        if (thread->stride)
            thread->trap_time =
                MIN(thread->trap_time, (double)(hits[i].time - hits[i - 1].time) / thread->stride);
    }
}

void overlap_find(struct overlap_hit *hits, size_t count, struct overlap_thread *threads) {
    unsigned counts[OVERLAP_KINDS] = {0};
    measure_gaps(hits, count, threads);
    for (size_t i = 0; i < count; i++) {
        const struct overlap_hit **latest = &threads[hits[i].thread].latest_hit;
        bool follows_another = i && hits[i - 1].thread != hits[i].thread;
        hits[i].overlap =
            follows_another ? (uint8_t)classify(threads, &hits[i], *latest) : OVERLAP_NONE;
        /* A test is of a pair that is known to conflict, but can catch both at their loads. */
        hits[i].apart = follows_another && !(hits[i].bytes & hits[i - 1].bytes) &&
                        (hits[i].write || hits[i - 1].write || threads[hits[i].thread].stride);
        counts[hits[i].overlap]++;
        *latest = &hits[i];
    }
    /* Now and then a thread is preempted just as its turn ends. */
    for (size_t i = 0; i < count && counts[OVERLAP_PREEMPTED] < 2 * counts[OVERLAP_AFTER_TURN]; i++)
        hits[i].overlap =
            hits[i].overlap == OVERLAP_PREEMPTED ? OVERLAP_AFTER_TURN : hits[i].overlap;
    for (size_t i = 0; i < count; i++)
        hits[i].overlap = hits[i].overlap == OVERLAP_AFTER_TURN ? OVERLAP_NONE : hits[i].overlap;
}
