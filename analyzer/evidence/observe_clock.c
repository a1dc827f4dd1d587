#include "analyzer/evidence/observe.h"

#include "analyzer/model/each.h"

#define WINDOW_PERIODS 48

static bool is_certain_sample(const struct touch *touch) {
    return touch->weight > 0 && !(touch->flags & ACCESS_CANDIDATE) && touch->source == touch->event;
}

/* Where many threads take turns on the CPUs, no two of them fill a window. If they do between them,
 * the ones that overlap are those that were sampled at the same time. */
static void pair_neighbours(struct observation *observation, const struct touch *first,
                            const struct touch *end) {
    const struct event *previous = NULL;
    for (const struct touch *touch = first; touch < end; touch++) {
        const struct event *event = touch->event;
        if (!is_certain_sample(touch) || observation_find_thread(observation, event->thread) < 0)
            continue;
        if (previous && ran_apart(previous, event) &&
            event->time - previous->time < event->weight / 2)
            observation_set_together(
                observation, (unsigned)observation_find_thread(observation, previous->thread),
                (unsigned)observation_find_thread(observation, event->thread));
        previous = event;
    }
}

static void observe_window(const struct touch *first, const struct touch *end, double length,
                           GArray *observations) {
    struct observation observation =
        observation_new(first->event->time + (uint64_t)(length / 2), false);
    double shares[OBSERVED_THREADS] = {0}, total = 0;
    for (const struct touch *touch = first; touch < end; touch++) {
        int thread = is_certain_sample(touch)
                         ? observation_add_thread(&observation, touch->event->thread, UINT16_MAX)
                         : -1;
        if (thread < 0)
            continue;
        shares[thread] += touch->weight / length;
        total += touch->weight / length;
        observation_add_use(&observation,
                            (struct use){.thread = (unsigned)thread,
                                         .bytes = touch->bytes,
                                         .instruction = touch->event->instruction,
                                         .flags = touch->flags,
                                         .start = touch->event->time,
                                         .end = touch->event->time + touch->event->weight,
                                         .rate = SECOND / SHORTEST_GAP * touch->weight / length,
                                         .intensity = touch->weight});
    }
    for (unsigned a = 0; a < observation.threads->len; a++) {
        for (unsigned b = 0; b < a; b++) {
            if (shares[a] + shares[b] >= OVERLAP_SHARE)
                observation_set_together(&observation, a, b);
        }
    }
    if (total >= OVERLAP_SHARE)
        pair_neighbours(&observation, first, end);
    g_array_append_val(observations, observation);
}

void observe_clock_samples(const struct line *line, GArray *observations) {
    const struct touch *touch = (const struct touch *)(void *)line->touches->data;
    for (const struct touch *end = touch + line->touches->len; touch < end;) {
        const struct touch *first = touch++;
        if (!is_certain_sample(first))
            continue;
        uint64_t length = (uint64_t)first->event->weight * WINDOW_PERIODS;
        while (touch < end && touch->event->time - first->event->time < length)
            touch++;
        observe_window(first, touch, (double)length, observations);
    }
}
