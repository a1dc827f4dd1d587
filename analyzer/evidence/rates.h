/* How often a thread uses each watched word, from the gaps between its hits. */
#pragma once

#include "analyzer/evidence/round_hits.h"

struct word_rates {
    unsigned hits[MOST_WORDS];
    double rates[MOST_WORDS]; /* accesses for each second that the thread runs */
    double surest;            /* the highest rate that the traps can tell from a lower one */
};

struct word_rates rates_measure(const struct round_hits *round, unsigned thread,
                                uint64_t line_size);

static inline unsigned watched_word(const struct event *hit, uint64_t line_size) {
    return (unsigned)((hit->address + (uint64_t)hit->word) % line_size / WORD_SIZE);
}
