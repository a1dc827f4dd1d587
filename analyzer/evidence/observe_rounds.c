#include "analyzer/evidence/observe.h"

#include "analyzer/model/each.h"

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
#define NEARBY_PERIODS 8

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
        observation_add_use(
            observation,
            (struct use){
                .thread = thread,
                .bytes = hit->touch->bytes,
                .instruction = hit->touch->event->instruction,
                .flags = hit->touch->flags,
                .rate = part * SECOND / MAX(gap - resolution, SHORTEST_GAP),
                .intensity = part * SECOND / MAX(MAX(gap, resolution), busiest_gap / relative),
                .start = word->first_time - MIN(word->first_time, slack),
                .end = word->count < round->watch->hit_limit ? UINT64_MAX : word->last_time + slack,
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
        if (other->origin != ORIGIN_CLOCK || !ran_apart(own, other))
            continue;
        int thread = observation_find_thread(observation, other->thread);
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
        int thread = is_hit(event) ? observation_find_thread(observation, event->thread) : -1;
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
                observation_set_together(observation, a, b);
        }
    }
    for (unsigned thread = 0; thread < observation->threads->len; thread++)
        measure_uses(observation, &round, thread);
    /* The collector itself can hold one thread off its CPU until the other has used up its hits. */
    bool overlap = samples_overlap(line, first_touch, watch->time);
    EACH_ELEMENT (struct use, use, observation->uses)
        use->blind |= overlap && is_alone(observation, use);
}

void observe_rounds(const struct line *line, GArray *observations) {
    guint next_touch = 0;
    for (guint at = 0; line->watches && at < line->watches->len;) {
        struct watch whole = g_array_index(line->watches, struct watch, at);
        struct observation observation = observation_new(whole.time, true);
        /* Processes start and end their parts of a round by themselves. */
        for (const struct watch *part;
             at < line->watches->len &&
             (part = &g_array_index(line->watches, struct watch, at))->round == whole.round;
             at++) {
            observation_add_thread(&observation, part->thread, part->words);
            whole.duration = MAX(whole.duration, part->time - whole.time + part->duration);
        }
        observe_round(&observation, line, &whole, &next_touch);
        g_array_append_val(observations, observation);
    }
}
