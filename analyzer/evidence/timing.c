#include "analyzer/evidence/timing.h"

#include "analyzer/model/each.h"

static void add_observation(struct timing *timing, const struct observation *observation) {
    unsigned counts[OVERLAP_KINDS] = {0}, hits = 0, harmless = 0, present = 0, last = UINT_MAX;
    bool fair = true;
    EACH_ELEMENT (struct use, use, observation->uses) {
        const struct watch *watch = observed_thread(observation, use->thread)->watch;
        bool major = use_prominence(observation, use) >= LEAST_MAJOR_USE;
        present += use->thread != last;
        last = use->thread;
        fair = fair && watch && !watch->short_of_cpus;
        harmless += major ? use->harmless_overlaps : 0;
        for (int kind = 0; kind < OVERLAP_KINDS; kind++) {
            counts[kind] += major ? use->overlaps[kind] : 0;
            hits += use->overlaps[kind];
        }
    }
    if (present < 2)
        return;
    bool is_test = observation->kind == OBSERVED_BY_OVERLAP_TEST;
    timing->overlaps += counts[OVERLAP_SIMULTANEOUS] + counts[OVERLAP_PREEMPTED];
    timing->apart_overlaps += counts[OVERLAP_SIMULTANEOUS] + counts[OVERLAP_PREEMPTED] - harmless;
    timing->alternations += overlap_alternates(counts[OVERLAP_ALTERNATING], hits);
    timing->alternates |= overlap_alternates(
        counts[OVERLAP_ALTERNATING] + counts[OVERLAP_ALTERNATING_ON_ONE_CPU], hits);
    timing->trials++;
    timing->tests += is_test;
    timing->fair_trials += fair;
    timing->fair_tests += fair && is_test;
}

static double readiness_of(const struct line *line) {
    double queued = 0, blocked = 0;
    bool short_of_cpus = false;
    for (guint i = 0; line->watches && i < line->watches->len; i++) {
        const struct watch *watch = &g_array_index(line->watches, struct watch, i);
        /* Each reaches back to the thread's previous round, which may be a long sleep ago. */
        double away = (double)watch->queued + (double)watch->blocked;
        double part = MIN((double)watch->duration / MAX(away, 1), 1);
        queued += part * (double)watch->queued;
        blocked += part * (double)watch->blocked;
        short_of_cpus |= watch->short_of_cpus;
    }
    if (short_of_cpus)
        return queued / MAX(queued + blocked, 1);
    EACH_ELEMENT (struct touch, touch, line->touches) {
        if (touch->site->samples_interleave)
            return 1;
    }
    return 0;
}

static double absence_of(const struct line *line) {
    double ran = 0, all = 0;
    for (guint i = 0; line->watches && i < line->watches->len; i++) {
        const struct watch *watch = &g_array_index(line->watches, struct watch, i);
        ran += watch->queued ? (double)watch->ran : 0;
        all += watch->queued ? (double)watch->duration : 0;
    }
    return all > ran ? 1 - ran / all : 0;
}

struct timing timing_observe(const struct line *line, GArray *observations) {
    struct timing timing = {.readiness = readiness_of(line)};
    timing.waiting = timing.readiness * absence_of(line);
    EACH_ELEMENT (struct observation, observation, observations)
        add_observation(&timing, observation);
    return timing;
}
