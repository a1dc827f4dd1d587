#include "analyzer/evidence/trap_samples.h"

#include "analyzer/evidence/round_hits.h"

/* A line has one round at a time, so its touches are gone through only once for each thread. */
static void discard_in_watch(const struct watch *watch, uint64_t next_round, struct touch *touch,
                             const struct touch *end) {
    uint64_t end_time = MIN(watch->time + watch->duration, next_round);
    unsigned hits[MOST_WORDS] = {0};
    uint64_t last_hit = 0;
    for (; touch < end && touch->event->time <= end_time; touch++) {
        const struct event *event = touch->event;
        unsigned *count = &hits[first_byte(touch->bytes) / WORD_SIZE];
        if (event->thread != watch->thread)
            continue;
        if (event->origin == ORIGIN_WATCH) {
            ++*count;
            last_hit = event->time;
        } else if (*count && event->origin == ORIGIN_CLOCK &&
                   (*count < watch->hit_limit ||
                    (double)(event->time - last_hit) < LONGEST_INTERRUPTION)) {
            touch->weight = 0;
        }
    }
}

void trap_samples_discard(struct line *line) {
    struct touch *first = &g_array_index(line->touches, struct touch, 0);
    const struct touch *end = first + line->touches->len;
    for (guint at = 0; at < line->watches->len;) {
        struct round_hits round = round_hits_new(line->watches, &at);
        uint64_t next_round = at < line->watches->len
                                  ? g_array_index(line->watches, struct watch, at).time
                                  : UINT64_MAX;
        while (first < end && first->event->time < round.start)
            first++;
        for (unsigned i = 0; i < round.thread_count; i++)
            discard_in_watch(&round.watches[i], next_round, first, end);
        round_hits_clear(&round);
    }
}
