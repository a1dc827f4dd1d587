/* Hardware samples alone cannot catch two threads at one moment, or show that a thread stays off
 * some bytes. Both are judged here from many samples. */
#include "analyzer/evidence/observe.h"

#include "analyzer/model/data_source.h"
#include "analyzer/model/each.h"

/* A window grows with its threads, so that each has enough samples in it. */
#define LEAST_WINDOW_SAMPLES 256
#define WINDOW_SAMPLES_PER_THREAD 8
#define MOST_WINDOW_SAMPLES 4096

struct sampled_thread {
    unsigned samples;
    unsigned alternations; /* its samples that follow another thread's, from another CPU */
    unsigned first, last;  /* the places of its samples in the window */
    uint16_t at_byte[LONGEST_LINE];
};

static bool line_moves(const struct line *line) {
    double far = 0;
    EACH_ELEMENT (struct touch, touch, line->touches)
        far += touch->weight > 0 && data_source_is_far(touch->event->details->data_source)
                   ? touch->weight
                   : 0;
    return far > LEAST_FAR_SHARE * line->time;
}

static bool is_well_known(const struct sampled_thread *thread) {
    unsigned once = 0;
    for (unsigned byte = 0; byte < LONGEST_LINE; byte++)
        once += thread->at_byte[byte] == 1;
    return thread->samples >= LEAST_MEMORY_SAMPLES && once <= MOST_UNSEEN * thread->samples;
}

/* What a random mix would have, of the threads that are using the line at each moment. */
static double alternations_by_chance(const GArray *threads, unsigned places) {
    g_autofree struct {
        double density, squares;
    } *changes = g_malloc0_n(places + 1, sizeof *changes);
    EACH_ELEMENT (struct sampled_thread, thread, threads) {
        double density = thread->samples / (thread->last - thread->first + 1.0);
        changes[thread->first].density += density;
        changes[thread->first].squares += density * density;
        changes[thread->last + 1].density -= density;
        changes[thread->last + 1].squares -= density * density;
    }
    double density = 0, squares = 0, alternations = 0;
    for (unsigned place = 0; place < places; place++) {
        density += changes[place].density;
        squares += changes[place].squares;
        alternations += 1 - squares / (density * density);
    }
    return alternations;
}

/* Threads that take long turns alternate far less than a random mix of their samples would. */
static unsigned count_overlaps(const GArray *threads, unsigned places) {
    unsigned alternations = 0;
    EACH_ELEMENT (struct sampled_thread, thread, threads)
        alternations += thread->alternations;
    return alternations >= LEAST_SAMPLE_ALTERNATIONS &&
                   alternations >= LEAST_MIXING * alternations_by_chance(threads, places)
               ? alternations - LEAST_SAMPLE_ALTERNATIONS + 1
               : 0;
}

static void observe_window(const struct touch *first, const struct touch *end, bool moves,
                           GArray *observations) {
    struct observation observation =
        observation_new(OBSERVED_BY_SAMPLES, first[(end - first) / 2].event->time);
    g_autoptr(GArray) threads = NEW_ARRAY(struct sampled_thread);
    const struct event *previous = NULL;
    unsigned places = 0;
    for (const struct touch *touch = first; touch < end; touch++) {
        const struct event *event = touch->event;
        if (touch->weight <= 0)
            continue;
        unsigned index = observation_add_thread(&observation, event->thread);
        struct sampled_thread *thread = &g_array_index(
            g_array_set_size(threads, observation.threads->len), struct sampled_thread, index);
        thread->first = thread->samples++ ? thread->first : places;
        thread->last = places++;
        thread->alternations += previous && ran_apart(previous, event);
        thread->at_byte[first_byte(touch->bytes)]++;
        previous = event;
        observation_add_use(&observation,
                            (struct use){.bytes = touch->bytes,
                                         .site = touch->site,
                                         .rate = SECOND / SHORTEST_GAP,
                                         .thread = index,
                                         .flags = touch->flags,
                                         .only_cpu = event->cpu == NO_CPU ? 0 : event->cpu + 1});
    }
    for (guint i = 0; i < threads->len; i++)
        observed_thread(&observation, i)->words =
            is_well_known(&g_array_index(threads, struct sampled_thread, i)) ? UINT16_MAX : 0;
    struct use *busiest = NULL;
    EACH_ELEMENT (struct use, use, observation.uses)
        busiest = !busiest || use->rate > busiest->rate ? use : busiest;
    if (busiest && moves)
        busiest->overlaps[OVERLAP_SIMULTANEOUS] = count_overlaps(threads, places);
    observations_add(observations, observation);
}

void observe_memory_samples(const struct line *line, GArray *observations) {
    const struct touch *touches = (const struct touch *)(void *)line->touches->data;
    size_t count = line->touches->len;
    if (count <= LEAST_MEMORY_SAMPLES)
        return;
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++)
        g_hash_table_add(threads, (gpointer)touches[i].event->thread);
    size_t size = CLAMP(g_hash_table_size(threads) * WINDOW_SAMPLES_PER_THREAD,
                        LEAST_WINDOW_SAMPLES, MOST_WINDOW_SAMPLES);
    size_t windows = MAX(count / size, 1);
    bool moves = line_moves(line);
    for (size_t i = 0; i < windows; i++)
        observe_window(touches + count * i / windows, touches + count * (i + 1) / windows, moves,
                       observations);
}
