#include "analyzer/findings/shares.h"

#include "analyzer/model/each.h"

struct sums {
    double wait, time, expected, exposed;
    double observations, part_sum, part_squares;
    double expected_by_rate, transfer_rate;
    GHashTable *by_thread; /* double: the time lost */
};

static void add_charges(struct sums *sums, const GArray *charges) {
    for (guint i = 0; charges && i < charges->len; i++) {
        const struct charge *charge = &g_array_index(charges, struct charge, i);
        const struct thread *thread = charge->touch->event->thread;
        sums->wait += charge->wait;
        sums->time += charge->time;
        sums->expected += charge->expected;
        sums->exposed += charge->exposed;
        double *lost = g_hash_table_lookup(sums->by_thread, thread);
        if (!lost)
            g_hash_table_insert(sums->by_thread, (gpointer)thread, lost = g_new0(double, 1));
        *lost += charge->time;
    }
}

static double sample_weight(const struct report *report) {
    return report->totals.sampled_time / (double)MAX(report->totals.kept_samples, 1);
}

/* The worst hit is the one that is surest to lose a large share. Also adds up the time of the
 * threads' processes, so that others in the recording cannot hide a finding. */
static void weigh_threads(const struct report *report, GHashTable *by_thread, struct cost *cost) {
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    double unit = sample_weight(report);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_thread);
    for (gpointer key, value; g_hash_table_iter_next(&iterator, &key, &value);) {
        const struct thread *thread = key;
        double lost = *(double *)value, own = report->evidence->threads.times[thread->index];
        double low = lost >= LEAST_FINDING_SAMPLES * unit
                         ? interval_of_share(lost / unit, own / unit).low
                         : 0;
        if (g_hash_table_add(processes, (gpointer)thread->process))
            cost->process_time += report->process_times[thread->process->space];
        bool wins_tie = cost->worst_thread && thread->index < cost->worst_thread->index;
        if (wins_tie ? low >= cost->least_thread_share : low > cost->least_thread_share) {
            cost->least_thread_share = low;
            cost->thread_share = MIN(lost / own, 1);
            cost->worst_thread = thread;
        }
    }
}

/* The relative error that comes from having few observations and few judged lines. Even
 * observations that all agree leave room for one that would not. */
static double error_of_rounds(const struct sums *sums, double inferred_part, unsigned lines) {
    double count = MAX(sums->observations, 1), mean = sums->part_sum / count;
    double variance = MAX(sums->part_squares / count - mean * mean, 0);
    double scatter = mean > 0 ? INTERVAL_WIDTH * sqrt(variance / count) / mean : 0;
    return hypot(hypot(scatter, 1 / (count + 1)), inferred_part / sqrt(lines));
}

/* Half of TRANSFER_TIME is a usual transfer. Only the threads that were seen on the line count. */
static double expected_by_rate(const struct report *report, const struct contention *contention) {
    if (contention->transfer_rate < FREQUENT_RATE)
        return 0;
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    double time = 0;
    EACH_ELEMENT (struct charge, charge, contention->charges) {
        const struct thread *thread = charge->touch->event->thread;
        time += g_hash_table_add(threads, (gpointer)thread)
                    ? report->evidence->threads.times[thread->index]
                    : 0;
    }
    return time * contention->transfer_rate * TRANSFER_TIME / 2 / SECOND;
}

static double share_with(double time, double growth, double cpu_time) {
    return MIN((time + growth) / (cpu_time + growth), 1);
}

struct cost cost_total(const struct report *report, const GPtrArray *contentions) {
    struct cost cost = {0};
    if (!contentions->len)
        return cost;
    g_autoptr(GHashTable) by_thread = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct sums sums = {.by_thread = by_thread};
    bool watched = false;
    EACH_POINTER (struct contention, contention, contentions) {
        add_charges(&sums, contention->charges);
        sums.observations += contention->observations;
        sums.part_sum += contention->part_sum;
        sums.part_squares += contention->part_squares;
        watched |= contention->watched;
        sums.transfer_rate = MAX(sums.transfer_rate, contention->transfer_rate);
        sums.expected_by_rate += expected_by_rate(report, contention);
    }
    double direct = sums.time;
    EACH_POINTER (struct contention, contention, contentions)
        add_charges(&sums, contention->inferred);
    weigh_threads(report, by_thread, &cost);

    double unit = sample_weight(report), cpu_time = report->totals.cpu_time;
    double samples = (double)report->totals.kept_samples,
           scale = report->totals.sampled_time / cpu_time;
    double error =
        error_of_rounds(&sums, sums.time > 0 ? 1 - direct / sums.time : 0, contentions->len);
    cost.time = sums.time;
    cost.estimated_time = sums.time - direct;
    cost.samples = (sums.wait + sums.exposed) / unit;
    cost.share = MIN(sums.time / cpu_time, 1);
    cost.wait_share = MIN(sums.wait / cpu_time, 1);
    cost.range.low =
        MIN(interval_of_share(sums.time / unit, samples).low * scale / (1 + error), cost.share);
    cost.range.high = MIN(
        MAX(interval_of_share(sums.wait / unit, samples).high * scale * (1 + error), cost.share),
        1);
    cost.shown_by = watched ? SHOWN_BY_WATCHPOINTS : SHOWN_BY_SAMPLES;
    /* Below that, what is expected is mostly the collector's own turns on a CPU. */
    if (sums.exposed <= sums.wait && sums.expected_by_rate <= sums.wait)
        return cost;
    double growth = sums.transfer_rate * TRANSFER_TIME / SECOND;
    cost.expected_thread_share = sums.expected_by_rate > 0 ? MIN(growth, 1) : 0;
    sums.expected = MAX(sums.expected, sums.expected_by_rate);
    cost.expected = share_with(sums.time, sums.expected, cpu_time);
    cost.expected_range =
        (struct interval){share_with(sums.time, EXPECTED_LOW * sums.expected, cpu_time),
                          share_with(sums.wait, EXPECTED_HIGH * sums.expected, cpu_time)};
    if (sums.wait < LEAST_FINDING_SAMPLES * unit || sums.wait < sums.exposed / TRANSFER_WEIGHT)
        cost.shown_by = SHOWN_BY_OWNERSHIP;
    return cost;
}

bool cost_is_significant(const struct report *report, const struct cost *cost, double least_share) {
    /* A wait that may be hidden is still listed, since it may not be. */
    double share = MAX(cost->wait_share, cost->expected_range.low);
    return cost->expected_thread_share > THREAD_SHARE_RATIO * least_share ||
           (cost->samples >= LEAST_FINDING_SAMPLES &&
            (share * report->totals.cpu_time >= least_share * cost->process_time ||
             cost->least_thread_share >= THREAD_SHARE_RATIO * least_share));
}
