#include "analyzer/evidence/observation.h"

#include "analyzer/model/each.h"

#define USE_FLAGS (ACCESS_WRITE | ACCESS_IMPRECISE)

static void observation_clear(gpointer data) {
    struct observation *observation = data;
    g_array_unref(observation->threads);
    g_array_unref(observation->uses);
}

GArray *observations_new(void) {
    GArray *observations = NEW_ARRAY(struct observation);
    g_array_set_clear_func(observations, observation_clear);
    return observations;
}

struct observation observation_new(enum observation_kind kind, uint64_t time) {
    return (struct observation){kind, time, NEW_ARRAY(struct observed_thread),
                                NEW_ARRAY(struct use)};
}

unsigned observation_add_thread(struct observation *observation, const struct thread *thread) {
    for (guint i = 0; i < observation->threads->len; i++) {
        if (observed_thread(observation, i)->thread == thread)
            return i;
    }
    g_array_append_vals(observation->threads, &(struct observed_thread){.thread = thread}, 1);
    return observation->threads->len - 1;
}

void observation_add_use(struct observation *observation, struct use added) {
    EACH_ELEMENT (struct use, use, observation->uses) {
        if (use->thread != added.thread || use->bytes != added.bytes ||
            ((use->flags ^ added.flags) & USE_FLAGS))
            continue;
        use->flags |= added.flags;
        use->rate += added.rate;
        use->met |= added.met;
        use->harmless_overlaps += added.harmless_overlaps;
        use->only_cpu = use->only_cpu == added.only_cpu ? use->only_cpu : 0;
        for (int kind = 0; kind < OVERLAP_KINDS; kind++)
            use->overlaps[kind] += added.overlaps[kind];
        return;
    }
    if (observation->uses->len < MOST_USES)
        g_array_append_val(observation->uses, added);
}

static gint by_thread(gconstpointer a, gconstpointer b) {
    return COMPARE(((const struct use *)a)->thread, ((const struct use *)b)->thread);
}

void observations_add(GArray *observations, struct observation observation) {
    g_autofree bool *locks = g_new0(bool, observation.threads->len + 1);
    g_array_sort(observation.uses, by_thread);
    EACH_ELEMENT (struct use, use, observation.uses) {
        struct observed_thread *thread = observed_thread(&observation, use->thread);
        thread->rate = MAX(thread->rate, use->rate);
        locks[use->thread] |= (use->flags & ACCESS_IN_LOCK_ROUTINE) && (use->flags & ACCESS_WRITE);
    }
    /* A lock routine that writes nothing in a line has no lock there, but perhaps its settings. */
    EACH_ELEMENT (struct use, use, observation.uses)
        use->flags &= locks[use->thread] ? UINT16_MAX : (uint16_t)~ACCESS_IN_LOCK_ROUTINE;
    g_array_append_val(observations, observation);
}
