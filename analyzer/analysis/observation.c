#include "analyzer/analysis/observation.h"

#include "analyzer/model/each.h"

#define USE_FLAGS (ACCESS_WRITE | ACCESS_IMPRECISE)
#define MOST_ROUND_HITS 4096
#define MOST_STEPS_TO_SAMPLE 128
#define LATE_HIT (500 * MICROSECOND)

/* Hits are this many trap times apart, or less, only if both threads were running at once: a thread
 * that is held in a trap cannot hand its turn to another. */
#define SIMULTANEOUS_TRAPS 0.6
#define LEAST_SIMULTANEOUS 3
/* Threads that come to a line seldom are never caught at it together, but they do alternate. */
#define SPARSE_TRAPS 3.0
#define LEAST_ALTERNATIONS 4
/* Gaps below this part of a trap time are lost in its jitter. */
#define RESOLUTION_TRAPS 0.25
#define BEST_RESOLUTION 300.0
/* The gap that is assumed when it is too short to measure. */
#define SHORTEST_GAP 20.0

/* Threads that between them spend well over 100% of a window on a line must overlap there. */
#define WINDOW_PERIODS 48
#define OVERLAP_SHARE 1.4
#define NEARBY_PERIODS 8

static void observation_clear(gpointer data) {
    struct observation *observation = data;
    g_array_unref(observation->threads);
    g_array_unref(observation->uses);
}

static struct observation observation_new(uint64_t time, bool watched) {
    return (struct observation){time, watched, NEW_ARRAY(struct observed_thread),
                                NEW_ARRAY(struct use)};
}

static int find_thread(const struct observation *observation, const struct thread *thread) {
    for (guint i = 0; i < observation->threads->len; i++) {
        if (g_array_index(observation->threads, struct observed_thread, i).thread == thread)
            return (int)i;
    }
    return -1;
}

static int add_thread(struct observation *observation, const struct thread *thread,
                      word_set words) {
    int index = find_thread(observation, thread);
    if (index >= 0 || observation->threads->len == OBSERVED_THREADS)
        return index;
    struct observed_thread observed = {thread, words, 0};
    g_array_append_val(observation->threads, observed);
    return (int)observation->threads->len - 1;
}

static void set_together(struct observation *observation, unsigned a, unsigned b) {
    g_array_index(observation->threads, struct observed_thread, a).together |= 1ULL << b;
    g_array_index(observation->threads, struct observed_thread, b).together |= 1ULL << a;
}

static void add_use(struct observation *observation, struct use added) {
    EACH_ELEMENT (struct use, use, observation->uses) {
        if (use->thread == added.thread && use->bytes == added.bytes &&
            !((use->flags ^ added.flags) & USE_FLAGS)) {
            use->flags |= added.flags;
            use->rate += added.rate;
            use->intensity += added.intensity;
            use->met |= added.met;
            use->end = MAX(use->end, added.end);
            use->blind &= added.blind;
            return;
        }
    }
    if (observation->uses->len < OBSERVED_USES)
        g_array_append_val(observation->uses, added);
}

struct hit {
    const struct touch *touch;
    uint64_t time;
    unsigned thread, word;
    byte_set met;
    bool blind;
};

struct round {
    const struct watch *watch;
    double trap_time;
    GArray *hits;
};

struct word_hits {
    unsigned count;
    unsigned early_count;             /* while all of the thread's words were being watched */
    unsigned first_place, last_place; /* among all of the thread's hits */
    uint64_t first_time, last_time;
    double longest_gaps[2];
};

/* The time between a word's hits, less what the traps themselves took. */
static double mean_gap(const struct round *round, const struct word_hits *word) {
    if (word->count < MAX(round->watch->hit_limit, 4))
        return (double)round->watch->duration / word->count;
    double span = (double)(word->last_time - word->first_time) -
                  round->trap_time * (word->last_place - word->first_place);
    /* The two longest are left out: they often hold a clock sample or the collector's turn on the
     * CPU. */
    return (span - word->longest_gaps[0] - word->longest_gaps[1]) / (word->count - 3);
}

/* Returns the word that was the first to use up its hits, or else the one with most. */
static const struct word_hits *count_hits(const struct round *round, unsigned thread,
                                          struct word_hits words[MOST_WORDS]) {
    const struct word_hits *busiest = &words[0];
    unsigned place = 0;
    EACH_ELEMENT (struct hit, hit, round->hits) {
        if (hit->thread != thread)
            continue;
        struct word_hits *word = &words[hit->word];
        if (word->count++ == 0) {
            word->first_time = hit->time;
            word->first_place = place;
        } else {
            double gap = (double)(hit->time - word->last_time) -
                         round->trap_time * (place - word->last_place);
            word->longest_gaps[1] = MAX(word->longest_gaps[1], MIN(gap, word->longest_gaps[0]));
            word->longest_gaps[0] = MAX(word->longest_gaps[0], gap);
        }
        word->last_time = hit->time;
        word->last_place = place++;
        if (word->count > busiest->count)
            busiest = word;
    }
    EACH_ELEMENT (struct hit, hit, round->hits) {
        words[hit->word].early_count += hit->thread == thread && hit->time >= busiest->first_time &&
                                        hit->time <= busiest->last_time;
    }
    return busiest;
}

static void measure_uses(struct observation *observation, const struct round *round,
                         unsigned thread) {
    struct word_hits words[MOST_WORDS] = {0};
    const struct word_hits *busiest = count_hits(round, thread, words);
    double resolution = MAX(round->trap_time * RESOLUTION_TRAPS, BEST_RESOLUTION);
    uint64_t slack = (uint64_t)(round->trap_time * SPARSE_TRAPS);
    double busiest_gap = MAX(mean_gap(round, busiest), resolution);
    EACH_ELEMENT (struct hit, hit, round->hits) {
        if (hit->thread != thread)
            continue;
        const struct word_hits *word = &words[hit->word];
        double gap = mean_gap(round, word);
        double relative = MAX(word->early_count, 0.5) / busiest->count;
        /* A wide access trips each of its words. */
        word_set watched =
            g_array_index(observation->threads, struct observed_thread, thread).words;
        double part =
            1.0 / word->count / MAX(__builtin_popcount(words_in(hit->touch->bytes) & watched), 1);
        add_use(observation,
                (struct use){.thread = thread,
                             .bytes = hit->touch->bytes,
                             .instruction = hit->touch->event->instruction,
                             .flags = hit->touch->flags,
                             .rate = part * SECOND / MAX(gap - resolution, SHORTEST_GAP),
                             .intensity =
                                 part * SECOND / MAX(MAX(gap, resolution), busiest_gap / relative),
                             .start = word->first_time - MIN(word->first_time, slack),
                             .end = word->count < round->watch->hit_limit ? UINT64_MAX
                                                                          : word->last_time + slack,
                             .met = hit->met,
                             .blind = hit->blind});
    }
}

static bool ran_together(const struct round *round, unsigned a, unsigned b) {
    unsigned alternations = 0, simultaneous = 0, sparse = 0;
    struct hit *previous = NULL;
    EACH_ELEMENT (struct hit, hit, round->hits) {
        if (hit->thread != a && hit->thread != b)
            continue;
        if (previous && previous->thread != hit->thread &&
            previous->touch->event->cpu != hit->touch->event->cpu) {
            double gap = (double)(hit->time - previous->time);
            alternations++;
            if (gap < round->trap_time * SIMULTANEOUS_TRAPS) {
                simultaneous++;
                previous->met |= hit->touch->bytes;
                hit->met |= previous->touch->bytes;
            }
            sparse += gap > round->trap_time * SPARSE_TRAPS;
        }
        previous = hit;
    }
    return simultaneous >= LEAST_SIMULTANEOUS ||
           (alternations >= LEAST_ALTERNATIONS && sparse * 2 >= alternations);
}

/* With more threads than watchers or CPUs, a clock sample next to a hit can show a thread that was
 * not watched on its word, or that had used up its hits before this one got a CPU. */
static bool is_blind(const struct observation *observation, const struct line *line, guint hit,
                     int direction) {
    const struct event *own = g_array_index(line->touches, struct touch, hit).event;
    guint at = hit;
    for (unsigned step = 0;
         step < MOST_STEPS_TO_SAMPLE && (at += (guint)direction) < line->touches->len; step++) {
        const struct touch *touch = &g_array_index(line->touches, struct touch, at);
        const struct event *other = touch->event;
        if (other->origin != ORIGIN_CLOCK || other->thread == own->thread || other->cpu == own->cpu)
            continue;
        int thread = find_thread(observation, other->thread);
        bool watched = thread >= 0 &&
                       (g_array_index(observation->threads, struct observed_thread, thread).words &
                        words_in(touch->bytes));
        return MAX(own->time, other->time) - MIN(own->time, other->time) < other->weight &&
               (!watched || own->time - observation->time > LATE_HIT);
    }
    return false;
}

/* Whether the clock samples around a touch prove that threads were on the line together. */
static bool samples_overlap(const struct line *line, guint middle, uint64_t time) {
    double sampled = 0, reach = 0;
    for (int direction = -1; direction <= 1; direction += 2) {
        guint at = middle - (direction < 0);
        for (unsigned step = 0; step < MOST_ROUND_HITS && at < line->touches->len;
             step++, at += (guint)direction) {
            const struct touch *touch = &g_array_index(line->touches, struct touch, at);
            if (touch->weight <= 0)
                continue;
            reach = reach > 0 ? reach : (double)touch->event->weight * NEARBY_PERIODS;
            if ((double)(MAX(time, touch->event->time) - MIN(time, touch->event->time)) > reach)
                break;
            sampled += touch->weight;
        }
    }
    return reach > 0 && sampled >= OVERLAP_SHARE * 2 * reach;
}

static bool is_alone(const struct observation *observation, const struct use *use) {
    EACH_ELEMENT (struct use, other, observation->uses) {
        if (uses_coincide(observation, use, other))
            return false;
    }
    return true;
}

/* `next_touch` moves along the line's touches as the rounds go by. */
static void observe_round(struct observation *observation, const struct line *line,
                          const struct watch *watch, guint *next_touch) {
    g_autoptr(GArray) hits = NEW_ARRAY(struct hit);
    struct round round = {watch, (double)watch->thread->process->status.trap_time, hits};
    while (*next_touch < line->touches->len &&
           g_array_index(line->touches, struct touch, *next_touch).event->time < watch->time)
        ++*next_touch;
    guint first_touch = *next_touch;
    for (; *next_touch < line->touches->len; ++*next_touch) {
        const struct touch *touch = &g_array_index(line->touches, struct touch, *next_touch);
        const struct event *event = touch->event;
        if (event->time - watch->time > watch->duration)
            break;
        int thread = event->origin != ORIGIN_CLOCK ? find_thread(observation, event->thread) : -1;
        struct hit hit = {
            touch,
            event->time,
            (unsigned)thread,
            (unsigned)((event->address + (uint64_t)event->word) % line->size / WORD_SIZE),
            0,
            false};
        if (thread < 0 || hits->len == MOST_ROUND_HITS)
            continue;
        hit.blind = is_blind(observation, line, *next_touch, -1) ||
                    is_blind(observation, line, *next_touch, 1);
        g_array_append_val(hits, hit);
    }
    for (unsigned a = 0; a < observation->threads->len; a++) {
        for (unsigned b = 0; b < a; b++) {
            if (ran_together(&round, a, b))
                set_together(observation, a, b);
        }
    }
    for (unsigned thread = 0; thread < observation->threads->len; thread++)
        measure_uses(observation, &round, thread);
    /* The collector itself can hold one thread off its CPU until the other has used up its hits. */
    bool overlap = samples_overlap(line, first_touch, watch->time);
    EACH_ELEMENT (struct use, use, observation->uses)
        use->blind |= overlap && is_alone(observation, use);
}

static void observe_rounds(const struct line *line, GArray *observations) {
    guint next_touch = 0;
    for (guint at = 0; line->watches && at < line->watches->len;) {
        struct watch whole = g_array_index(line->watches, struct watch, at);
        struct observation observation = observation_new(whole.time, true);
        /* Processes start and end their parts of a round by themselves. */
        for (const struct watch *part;
             at < line->watches->len &&
             (part = &g_array_index(line->watches, struct watch, at))->round == whole.round;
             at++) {
            add_thread(&observation, part->thread, part->words);
            whole.duration = MAX(whole.duration, part->time - whole.time + part->duration);
        }
        observe_round(&observation, line, &whole, &next_touch);
        g_array_append_val(observations, observation);
    }
}

static bool is_certain_sample(const struct touch *touch) {
    return touch->weight > 0 && !(touch->flags & ACCESS_CANDIDATE) && touch->source == touch->event;
}

static void observe_window(const struct touch *first, const struct touch *end, double length,
                           GArray *observations) {
    struct observation observation =
        observation_new(first->event->time + (uint64_t)(length / 2), false);
    double shares[OBSERVED_THREADS] = {0};
    for (const struct touch *touch = first; touch < end; touch++) {
        int thread = is_certain_sample(touch)
                         ? add_thread(&observation, touch->event->thread, UINT16_MAX)
                         : -1;
        if (thread < 0)
            continue;
        shares[thread] += touch->weight / length;
        add_use(&observation, (struct use){.thread = (unsigned)thread,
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
                set_together(&observation, a, b);
        }
    }
    g_array_append_val(observations, observation);
}

static void observe_samples(const struct line *line, GArray *observations) {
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

static bool watchpoints_saw_two_threads(GArray *observations) {
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct use, use, observation->uses) {
            if (use->thread != g_array_index(observation->uses, struct use, 0).thread)
                return true;
        }
    }
    return false;
}

GArray *observe_line(const struct line *line) {
    GArray *observations = NEW_ARRAY(struct observation);
    g_array_set_clear_func(observations, observation_clear);
    observe_rounds(line, observations);
    if (!watchpoints_saw_two_threads(observations)) {
        g_array_set_size(observations, 0);
        observe_samples(line, observations);
    }
    return observations;
}
