#include "analyzer/evidence/observe.h"

#include "analyzer/evidence/site_patterns.h"
#include "analyzer/model/each.h"

#define WINDOW_SAMPLES 128

static bool is_evidence(const struct touch *touch) {
    return touch->weight > 0 && touch->source == touch->event && touch_is_certain(touch) &&
           site_samples_overlap(touch->site);
}

/* A few samples show that a thread stays off some bytes only if it does so on the site's other
 * lines too. */
static bool shows_absence(const struct sites *sites, const struct line *line,
                          const struct touch *first, const struct touch *end) {
    bool apart = true;
    for (const struct touch *touch = first + 1; touch < end && line->warmth == WARMTH_COLD; touch++)
        apart &= !is_evidence(touch) || touch->event->thread == first->event->thread ||
                 touches_keep_apart(sites, first, touch);
    return apart;
}

void observe_clock_samples(const struct sites *sites, const struct line *line,
                           GArray *observations) {
    const struct touch *touch = (const struct touch *)(void *)line->touches->data;
    for (const struct touch *end = touch + line->touches->len; touch < end;) {
        const struct touch *first = touch++;
        if (!is_evidence(first))
            continue;
        touch = first + MIN(end - first, WINDOW_SAMPLES);
        word_set words = shows_absence(sites, line, first, touch) ? UINT16_MAX : 0;
        struct observation observation = observation_new(OBSERVED_BY_SAMPLES, first->event->time);
        for (const struct touch *sample = first; sample < touch; sample++) {
            if (!is_evidence(sample))
                continue;
            unsigned thread = observation_add_thread(&observation, sample->event->thread);
            observed_thread(&observation, thread)->words = words;
            observation_add_use(&observation,
                                (struct use){.bytes = sample->bytes,
                                             .site = sample->site,
                                             .rate = SECOND / SHORTEST_GAP / WINDOW_SAMPLES,
                                             .thread = thread,
                                             .flags = sample->flags,
                                             .overlaps = {[OVERLAP_SIMULTANEOUS] = 1}});
        }
        observations_add(observations, observation);
    }
}
