#include "analyzer/verdict/turns.h"

#include "analyzer/model/each.h"

/* Whether the threads also pass data to each other in the line, which then moves anyway. */
static bool carries_data(const struct ownership *ownership) {
    double votes[SHARING_KINDS] = {0};
    EACH_ELEMENT (struct line_access, access, ownership->accesses) {
        votes[SHARING_FALSE] += access->votes[SHARING_FALSE];
        votes[SHARING_TRUE] += access->votes[SHARING_TRUE];
    }
    return votes[SHARING_TRUE] * OVERSHADOWED >= votes[SHARING_FALSE];
}

/* A line that keeps changing hands costs as much as one that is used at once. But a message that is
 * handed over does that too, so it shows false sharing only where no data is passed. */
static unsigned count_overlaps(const struct ownership *ownership, const struct site *site,
                               enum sharing kind) {
    const struct timing *timing = &ownership->timing;
    unsigned changes =
        timing->alternations * LEAST_OVERLAPS + (timing->alternates ? site->overlaps : 0);
    return timing->overlaps + (kind == SHARING_TRUE || !carries_data(ownership) ? changes : 0);
}

struct site_timing *turns_pool(const struct evidence *evidence, GArray *judgements) {
    struct site_timing *pooled = g_new0(struct site_timing, evidence->sites.all->len + 1);
    EACH_ELEMENT (struct judgement, judgement, judgements) {
        const struct ownership *ownership = judgement->ownership;
        for (guint i = 0; ownership && i < ownership->accesses->len; i++) {
            const struct line_access *access =
                &g_array_index(ownership->accesses, struct line_access, i);
            struct site_timing *site = &pooled[access->site->index];
            for (enum sharing kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
                struct timing *sum = &site->by_kind[kind];
                if (access->parts[kind] <= 0 || site->last_counted[kind] == judgement->line)
                    continue;
                site->last_counted[kind] = judgement->line;
                sum->overlaps += count_overlaps(ownership, access->site, kind);
                sum->trials += ownership->timing.trials;
                sum->tests += ownership->timing.tests;
                sum->alternations += ownership->timing.alternations;
                sum->fair_trials += ownership->timing.fair_trials;
                sum->fair_tests += ownership->timing.fair_tests;
            }
        }
    }
    return pooled;
}

/* Where threads are short of CPUs or come seldom, finding no overlap is too little, unless they are
 * seen to hand data over. */
static bool shows_turns(const struct timing *timing, bool hands_over) {
    return (timing->fair_trials >= LEAST_TRIALS && timing->fair_tests >= LEAST_TESTS) ||
           (hands_over && timing->trials >= LEAST_TRIALS &&
            timing->tests + timing->alternations >= LEAST_TESTS);
}

struct overlap_known turns_decide(const struct judgement *judgement,
                                  const struct site_timing *pooled) {
    const struct ownership *ownership = judgement->ownership;
    const struct line *line = judgement->line;
    bool hands_over = carries_data(ownership), site_turns = false;
    /* Hardware samples show no overlap on a line that threads take long turns at. */
    bool own_turns = ownership->watched || line->timed
                         ? shows_turns(&ownership->timing, hands_over)
                         : line->warmth != WARMTH_COLD && !ownership->timing.overlaps;
    struct overlap_known known = {0};
    EACH_ELEMENT (struct line_access, access, ownership->accesses) {
        for (enum sharing kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
            const struct timing *site = &pooled[access->site->index].by_kind[kind];
            if (access->parts[kind] <= 0)
                continue;
            known.overlaps[kind] |=
                count_overlaps(ownership, access->site, kind) >= LEAST_OVERLAPS ||
                (!own_turns &&
                 (site->overlaps >= LEAST_OVERLAPS || site_samples_overlap(access->site)));
            site_turns |= kind == SHARING_FALSE && shows_turns(site, hands_over);
        }
    }
    known.takes_turns = !known.overlaps[SHARING_FALSE] && (own_turns || site_turns);
    known.overlaps[SHARING_FALSE] &= !line->may_be_chance;
    return known;
}
