#include "analyzer/evidence/trap_samples.h"

#include "analyzer/model/each.h"

static void discard_in_watch(const struct watch *watch, struct touch *touch,
                             const struct touch *end) {
    unsigned hits[MOST_WORDS] = {0};
    uint64_t last_hit = 0;
    for (; touch < end && touch->event->time <= watch->time + watch->duration; touch++) {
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
    EACH_ELEMENT (struct watch, watch, line->watches) {
        while (first < end && first->event->time < watch->time)
            first++;
        discard_in_watch(watch, first, end);
    }
}
