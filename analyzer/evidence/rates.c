/* A gap is the program's own time between two accesses, plus a trap for each hit in between. The
 * traps are known only to within some jitter, and shorter gaps all count as SHORTEST_GAP.
 *
 * That cannot tell a word that is used all the time from one that is used every hundredth time. But
 * until its first word has used up its hits, a thread's accesses are all counted, which gives their
 * ratio. */
#include "analyzer/evidence/rates.h"

#include "analyzer/model/each.h"

#define LEAST_GAPS_TO_TRIM 6

struct word {
    unsigned hits, early_hits, gaps;
    unsigned last_place; /* among all of the thread's hits */
    uint64_t first_time, last_time, last_clock;
    double pauses; /* the gaps that are too long to be noise, and the wait for the first hit */
    double gap_sum, longest[3];
};

struct traps {
    const struct watch *watch;
    double trap_time, jitter;
};

static void add_gap(struct word *word, double gap) {
    word->gaps++;
    word->gap_sum += gap;
    for (size_t i = 0; i < COUNT_OF(word->longest); i++) {
        double shorter = MIN(gap, word->longest[i]);
        word->longest[i] = MAX(gap, word->longest[i]);
        gap = shorter;
    }
}

/* Without the thread's own clock, a long gap may be a preemption, and is left to be trimmed. */
static void add_hit(struct word *word, const struct traps *traps, const struct event *hit,
                    unsigned place) {
    const struct watch *watch = traps->watch;
    uint64_t clock = watch->ran ? hit->ran : hit->time;
    double held = traps->trap_time * (word->hits ? place - word->last_place : place);
    double gap = MAX((double)(clock - MIN(clock, word->last_clock)) - held, 0);
    /* The last hit also takes the time to switch the watchpoint off. */
    bool is_plain = word->hits && word->hits + 1 != watch->hit_limit &&
                    !(watch->trap_time && place <= TRAP_TIMINGS);
    if (watch->ran && gap > LONGEST_INTERRUPTION)
        word->pauses += gap;
    else if (is_plain)
        add_gap(word, gap);
    word->first_time = word->hits++ ? word->first_time : hit->time;
    word->last_time = hit->time;
    word->last_clock = clock;
    word->last_place = place;
}

/* The two longest gaps count as the third longest, since they often hold an interrupt. */
static double mean_gap(const struct word *word, const struct traps *traps, unsigned all_hits) {
    const struct watch *watch = traps->watch;
    if (word->hits < watch->hit_limit)
        return ((double)(watch->ran ? watch->ran : watch->duration) - traps->trap_time * all_hits) /
               word->hits;
    double excess = word->gaps >= LEAST_GAPS_TO_TRIM
                        ? word->longest[0] + word->longest[1] - 2 * word->longest[2]
                        : 0;
    return (word->gap_sum - excess) / MAX(word->gaps, 1) + word->pauses / word->hits;
}

static double rate_of(const struct word *word, const struct traps *traps, unsigned all_hits) {
    return SECOND / MAX(mean_gap(word, traps, all_hits) - traps->jitter, SHORTEST_GAP);
}

struct word_rates rates_measure(const struct round_hits *round, unsigned thread,
                                uint64_t line_size) {
    struct traps traps = {&round->watches[thread],
                          round_hits_trap_time(round, thread, SLOWEST_TRAP_RATIO), 0};
    traps.jitter = MAX(traps.trap_time * (traps.watch->trap_time ? TIMED_TRAP_JITTER : TRAP_JITTER),
                       LEAST_JITTER);
    struct word words[MOST_WORDS] = {0}, *busiest = words;
    unsigned place = 0;
    EACH_ELEMENT (struct round_hit, hit, round->hits) {
        struct word *word = &words[watched_word(hit->event, line_size)];
        if (hit->thread != thread)
            continue;
        add_hit(word, &traps, hit->event, place++);
        busiest = word->hits > busiest->hits ? word : busiest;
    }
    EACH_ELEMENT (struct round_hit, hit, round->hits) {
        words[watched_word(hit->event, line_size)].early_hits +=
            hit->thread == thread && hit->event->time >= busiest->first_time &&
            hit->event->time <= busiest->last_time;
    }
    struct word_rates rates = {.surest = SECOND / traps.jitter};
    for (unsigned i = 0; i < MOST_WORDS; i++) {
        if (!(rates.hits[i] = words[i].hits))
            continue;
        double by_ratio =
            rate_of(busiest, &traps, place) * MAX(words[i].early_hits, 0.5) / busiest->hits;
        /* A word that is used in a later phase than the busiest has a rate of its own. */
        bool is_late = words[i].pauses > busiest->pauses || words[i].hits < traps.watch->hit_limit;
        rates.rates[i] = is_late && !words[i].early_hits
                             ? MIN(by_ratio, rate_of(&words[i], &traps, place))
                             : by_ratio;
    }
    return rates;
}
