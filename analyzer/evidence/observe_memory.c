/* Hardware samples alone cannot catch two threads at one moment, or show that a thread stays off
 * some bytes. Both are judged here from many samples. */
#include "analyzer/evidence/observe.h"

#include "analyzer/model/data_source.h"
#include "analyzer/model/each.h"

#define WINDOW_SAMPLES 256

#define LEAST_ALTERNATIONS 3
/* Of the alternations that a random mix of the two threads' samples would have. */
#define LEAST_MIXING 0.25
/* Samples at bytes that no other sample has estimate how much of a thread's use was not seen. */
#define MOST_UNSEEN 0.25
/* Threads that take turns also mix, if their turns are short, but nearly always have the line. */
#define LEAST_FAR_WEIGHT 0.02

struct window {
    unsigned samples[OBSERVED_THREADS];
    uint16_t at_byte[OBSERVED_THREADS][LONGEST_LINE];
    /* How often a sample of the first thread was the next of the two after one of the second. */
    uint16_t follows[OBSERVED_THREADS][OBSERVED_THREADS];
    const struct touch *latest[OBSERVED_THREADS];
};

static bool line_moves(const struct line *line) {
    double total = 0, far = 0;
    EACH_ELEMENT (struct touch, touch, line->touches) {
        total += touch->weight;
        far += touch->weight > 0 && data_source_is_far(touch->event->details->data_source)
                   ? touch->weight
                   : 0;
    }
    return far > LEAST_FAR_WEIGHT * total;
}

static void add_sample(struct observation *observation, struct window *window,
                       const struct touch *touch) {
    int thread =
        touch->weight > 0 ? observation_add_thread(observation, touch->event->thread, 0) : -1;
    if (thread < 0)
        return;
    for (guint other = 0; other < observation->threads->len; other++) {
        const struct touch *latest = window->latest[other];
        window->follows[thread][other] +=
            latest && (!window->latest[thread] || latest > window->latest[thread]) &&
            ran_apart(latest->event, touch->event);
    }
    window->latest[thread] = touch;
    window->samples[thread]++;
    uint16_t only_cpu = touch->event->cpu == NO_CPU ? 0 : touch->event->cpu + 1;
    window->at_byte[thread][first_byte(touch->bytes)]++;
    observation_add_use(observation, (struct use){.thread = (unsigned)thread,
                                                  .bytes = touch->bytes,
                                                  .instruction = touch->event->instruction,
                                                  .flags = touch->flags,
                                                  .only_cpu = only_cpu,
                                                  .start = touch->event->time,
                                                  .end = touch->event->time,
                                                  .rate = SECOND / SHORTEST_GAP,
                                                  .intensity = 1});
}

static bool is_well_known(const struct window *window, unsigned thread) {
    unsigned once = 0;
    for (unsigned byte = 0; byte < LONGEST_LINE; byte++)
        once += window->at_byte[thread][byte] == 1;
    return window->samples[thread] >= LEAST_MEMORY_SAMPLES &&
           once <= MOST_UNSEEN * window->samples[thread];
}

static void observe_window(const struct touch *first, const struct touch *end, bool moves,
                           GArray *observations) {
    struct observation observation = observation_new(first[(end - first) / 2].event->time, false);
    struct window window = {0};
    for (const struct touch *touch = first; touch < end; touch++)
        add_sample(&observation, &window, touch);
    for (unsigned a = 0; a < observation.threads->len; a++) {
        g_array_index(observation.threads, struct observed_thread, a).words =
            is_well_known(&window, a) ? UINT16_MAX : 0;
        for (unsigned b = 0; b < a && moves; b++) {
            unsigned alternations = window.follows[a][b] + window.follows[b][a];
            double expected = 2.0 * window.samples[a] * window.samples[b] /
                              (window.samples[a] + window.samples[b]);
            if (alternations < LEAST_ALTERNATIONS || alternations < LEAST_MIXING * expected)
                continue;
            observation_set_together(&observation, a, b);
            observation.sightings =
                MAX(observation.sightings, alternations - LEAST_ALTERNATIONS + 1);
        }
    }
    g_array_append_val(observations, observation);
}

void observe_memory_samples(const struct line *line, GArray *observations) {
    const struct touch *touches = (const struct touch *)(void *)line->touches->data;
    size_t count = line->touches->len, windows = MAX(count / WINDOW_SAMPLES, 1);
    bool moves = line_moves(line);
    for (size_t i = 0; i < windows && count > LEAST_MEMORY_SAMPLES; i++)
        observe_window(touches + count * i / windows, touches + count * (i + 1) / windows, moves,
                       observations);
}
