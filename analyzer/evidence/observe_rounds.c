#include "analyzer/evidence/observe.h"

#include "analyzer/evidence/rates.h"
#include "analyzer/model/each.h"

/* A thread that is held in a trap with a lock makes any visitor spin on it, so a rare visit can
 * fill a round. Atomics always show in clock samples, which therefore tell how rare it really is.
 */
struct atomic_samples {
    word_set words;
    unsigned counts[MOST_WORDS], most;
    double top_rate; /* in any round so far, since such spinning slows the thread in some */
};

static unsigned word_of(byte_set bytes) {
    return first_byte(bytes) / (unsigned)WORD_SIZE;
}

static GHashTable *count_atomic_samples(const struct line *line) {
    GHashTable *by_thread = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    EACH_ELEMENT (struct touch, touch, line->touches) {
        if (!(touch->flags & ACCESS_ATOMIC))
            continue;
        struct atomic_samples *samples = g_hash_table_lookup(by_thread, touch->event->thread);
        if (!samples)
            g_hash_table_insert(by_thread, (gpointer)touch->event->thread,
                                samples = g_new0(struct atomic_samples, 1));
        unsigned word = word_of(touch->bytes);
        samples->words |= (word_set)(1U << word);
        samples->counts[word] += touch->weight > 0;
        samples->most = MAX(samples->most, samples->counts[word]);
    }
    return by_thread;
}

/* The samples overrule the hits only where they are many, and clearly favour one word. */
static void weigh_atomics(struct word_rates *rates, struct atomic_samples *samples) {
    if (!samples || samples->most < 2 * LEAST_SITE_SAMPLES)
        return;
    unsigned all = 0;
    for (unsigned word = 0; word < MOST_WORDS; word++) {
        samples->top_rate = MAX(samples->top_rate, rates->rates[word]);
        all += samples->counts[word];
    }
    if (samples->most < RARE_LOOK * (all - samples->most) || __builtin_popcount(samples->words) < 2)
        return;
    for (unsigned word = 0; word < MOST_WORDS; word++) {
        if (samples->words >> word & 1)
            rates->rates[word] = samples->top_rate * MAX(samples->counts[word], 1) / samples->most;
    }
}

static bool proves_overlap(enum overlap overlap) {
    return overlap == OVERLAP_SIMULTANEOUS || overlap == OVERLAP_PREEMPTED;
}

static void add_uses(struct observation *observation, const struct round_hits *round,
                     unsigned thread, const struct word_rates *rates, uint64_t line_size) {
    const struct watch *watch = &round->watches[thread];
    for (guint i = 0; i < round->hits->len; i++) {
        const struct round_hit *hit = round_hit(round, i);
        if (hit->thread != thread)
            continue;
        unsigned word = watched_word(hit->event, line_size);
        /* A wide access trips each of its words. */
        int words = MAX(__builtin_popcount(words_in(hit->touch->bytes) & watch->words), 1);
        struct use use = {.bytes = hit->touch->bytes,
                          .site = hit->touch->site,
                          .rate = rates->rates[word] / rates->hits[word] / words,
                          .thread = thread,
                          .flags = hit->touch->flags,
                          .only_cpu = watch->pinned_cpu};
        use.overlaps[hit->overlap]++;
        use.harmless_overlaps = proves_overlap(hit->overlap) && !hit->apart;
        if (proves_overlap(hit->overlap))
            use.met |= hit[-1].touch->bytes;
        if (i + 1 < round->hits->len && proves_overlap(hit[1].overlap))
            use.met |= hit[1].touch->bytes;
        observation_add_use(observation, use);
    }
}

void observe_rounds(const struct line *line, GArray *observations) {
    if (!line->watches)
        return;
    g_autoptr(GHashTable) atomics = count_atomic_samples(line);
    const struct touch *touch = (const struct touch *)(void *)line->touches->data;
    const struct touch *end = touch + line->touches->len;
    for (guint at = 0; at < line->watches->len;) {
        struct round_hits round = round_hits_new(line->watches, &at);
        for (; touch < end && touch->event->time <= round.end; touch++) {
            if (is_hit(touch->event))
                round_hits_add(&round, touch->event, touch);
        }
        round_hits_find_overlaps(&round);
        struct observation observation = observation_new(
            round.watches->stride ? OBSERVED_BY_OVERLAP_TEST : OBSERVED_BY_ROUND, round.start);
        for (unsigned i = 0; i < round.thread_count; i++) {
            const struct watch *watch = &round.watches[i];
            struct word_rates rates = rates_measure(&round, i, line->size);
            g_array_append_vals(observation.threads,
                                &(struct observed_thread){.thread = watch->thread,
                                                          .watch = watch,
                                                          .words = watch->words,
                                                          .surest_rate = rates.surest},
                                1);
            weigh_atomics(&rates, g_hash_table_lookup(atomics, watch->thread));
            add_uses(&observation, &round, i, &rates, line->size);
        }
        observations_add(observations, observation);
        round_hits_clear(&round);
    }
}
