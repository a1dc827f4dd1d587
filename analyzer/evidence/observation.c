#include "analyzer/evidence/observation.h"

#include "analyzer/model/each.h"

#define USE_FLAGS (ACCESS_WRITE | ACCESS_IMPRECISE)

void observation_clear(gpointer data) {
    struct observation *observation = data;
    g_array_unref(observation->threads);
    g_array_unref(observation->uses);
}

struct observation observation_new(uint64_t time, bool watched) {
    return (struct observation){time, watched, 1, NEW_ARRAY(struct observed_thread),
                                NEW_ARRAY(struct use)};
}

int observation_find_thread(const struct observation *observation, const struct thread *thread) {
    for (guint i = 0; i < observation->threads->len; i++) {
        if (g_array_index(observation->threads, struct observed_thread, i).thread == thread)
            return (int)i;
    }
    return -1;
}

int observation_add_thread(struct observation *observation, const struct thread *thread,
                           word_set words) {
    int index = observation_find_thread(observation, thread);
    if (index >= 0 || observation->threads->len == OBSERVED_THREADS)
        return index;
    struct observed_thread observed = {thread, words, 0};
    g_array_append_val(observation->threads, observed);
    return (int)observation->threads->len - 1;
}

void observation_set_together(struct observation *observation, unsigned a, unsigned b) {
    g_array_index(observation->threads, struct observed_thread, a).together |= 1ULL << b;
    g_array_index(observation->threads, struct observed_thread, b).together |= 1ULL << a;
}

void observation_add_use(struct observation *observation, struct use added) {
    EACH_ELEMENT (struct use, use, observation->uses) {
        if (use->thread == added.thread && use->bytes == added.bytes &&
            !((use->flags ^ added.flags) & USE_FLAGS)) {
            use->flags |= added.flags;
            use->rate += added.rate;
            use->intensity += added.intensity;
            use->met |= added.met;
            use->end = MAX(use->end, added.end);
            use->only_cpu = use->only_cpu == added.only_cpu ? use->only_cpu : 0;
            use->blind &= added.blind;
            return;
        }
    }
    if (observation->uses->len < OBSERVED_USES)
        g_array_append_val(observation->uses, added);
}
