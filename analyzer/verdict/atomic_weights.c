#include "analyzer/verdict/atomic_weights.h"

#include "analyzer/model/each.h"

#define LEAST_SAMPLES 20
#define DOMINANCE 6

struct tally {
    unsigned samples[MOST_WORDS];
    word_set atomic_words;
    unsigned main_word;
    bool dominated;
};

static unsigned word_of(byte_set bytes) {
    return first_byte(bytes) / (unsigned)WORD_SIZE;
}

static void find_main_word(gpointer thread, gpointer value, gpointer unused) {
    (void)thread, (void)unused;
    struct tally *tally = value;
    unsigned most = 0, total = 0;
    for (unsigned word = 0; word < MOST_WORDS; word++) {
        unsigned samples = tally->atomic_words >> word & 1 ? tally->samples[word] : 0;
        total += samples;
        if (samples > most) {
            most = samples;
            tally->main_word = word;
        }
    }
    tally->dominated = most >= LEAST_SAMPLES && most >= DOMINANCE * (total - most) &&
                       __builtin_popcount(tally->atomic_words) > 1;
}

static void reweigh(const struct observation *observation, struct use *use,
                    const struct tally *tally, double top) {
    unsigned word = word_of(use->bytes);
    if (observation->watched && tally && tally->dominated && (tally->atomic_words >> word & 1))
        use->intensity = top * MAX(tally->samples[word], 1) / tally->samples[tally->main_word];
}

void atomic_weights_apply(const struct line *line, GArray *observations) {
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    EACH_ELEMENT (struct touch, touch, line->touches) {
        struct tally *tally = g_hash_table_lookup(tallies, touch->event->thread);
        if (!tally)
            g_hash_table_insert(tallies, (gpointer)touch->event->thread,
                                tally = g_new0(struct tally, 1));
        tally->samples[word_of(touch->bytes)] +=
            touch->weight > 0 && (touch->flags & ACCESS_ATOMIC);
        tally->atomic_words |=
            touch->flags & ACCESS_ATOMIC ? (word_set)(1U << word_of(touch->bytes)) : 0;
    }
    g_hash_table_foreach(tallies, find_main_word, NULL);
    EACH_ELEMENT (struct observation, observation, observations) {
        double tops[OBSERVED_THREADS] = {0};
        EACH_ELEMENT (struct use, use, observation->uses)
            tops[use->thread] = MAX(tops[use->thread], use->intensity);
        EACH_ELEMENT (struct use, use, observation->uses)
            reweigh(observation, use,
                    g_hash_table_lookup(tallies, thread_of_use(observation, use)->thread),
                    tops[use->thread]);
    }
}
