#include "analyzer/evidence/observe.h"

#include "analyzer/model/each.h"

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
        (line->timed ? observe_clock_samples : observe_memory_samples)(line, observations);
    }
    return observations;
}
