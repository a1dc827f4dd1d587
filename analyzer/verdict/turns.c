#include "analyzer/verdict/turns.h"

#include "analyzer/model/each.h"

static double votes_of(const struct ownership *ownership, enum sharing kind) {
    double votes = 0;
    EACH_ELEMENT (struct line_access, access, ownership->accesses)
        votes += access->votes[kind];
    return votes;
}

/* Whether the threads chiefly pass data to each other in the line, which then moves anyway. */
static bool hands_data_over(const struct ownership *ownership) {
    return votes_of(ownership, SHARING_TRUE) * OVERSHADOWED >= votes_of(ownership, SHARING_FALSE);
}

static bool site_hands_data_over(const struct site_timing *site) {
    return site->votes[SHARING_TRUE] * OVERSHADOWED >= site->votes[SHARING_FALSE];
}

/* A round can catch two stages of a pipeline that are not next to each other, and so pass nothing
 * between them. The site's other lines show that data is passed all the same. */
static bool may_carry_data(const struct ownership *ownership, const struct site_timing *site) {
    return hands_data_over(ownership) ||
           site->votes[SHARING_TRUE] * MOST_STAGES >= site->votes[SHARING_FALSE];
}

/* A line that keeps changing hands costs as much as one that is used at once. But a message that is
 * handed over does that too, so it shows false sharing only where no data is passed. */
static unsigned count_overlaps(const struct ownership *ownership, const struct site *site,
                               const struct site_timing *pooled, enum sharing kind) {
    const struct timing *timing = &ownership->timing;
    unsigned overlaps = kind == SHARING_FALSE ? timing->apart_overlaps : timing->overlaps;
    if (kind == SHARING_FALSE && may_carry_data(ownership, &pooled[site->index]))
        return overlaps;
    return overlaps + timing->alternations * LEAST_OVERLAPS +
           (timing->alternates ? site->overlaps : 0);
}

static void pool_votes(const struct ownership *ownership, struct site_timing *pooled) {
    for (enum sharing kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
        double votes = votes_of(ownership, kind);
        EACH_ELEMENT (struct line_access, access, ownership->accesses)
            pooled[access->site->index].votes[kind] += votes / ownership->accesses->len;
    }
}

static void pool_timing(const struct judgement *judgement, struct site_timing *pooled) {
    const struct ownership *ownership = judgement->ownership;
    EACH_ELEMENT (struct line_access, access, ownership->accesses) {
        struct site_timing *site = &pooled[access->site->index];
        for (enum sharing kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
            struct timing *sum = &site->by_kind[kind];
            if (access->parts[kind] <= 0 || site->last_counted[kind] == judgement->line)
                continue;
            site->last_counted[kind] = judgement->line;
            sum->overlaps += count_overlaps(ownership, access->site, pooled, kind);
            sum->trials += ownership->timing.trials;
            sum->tests += ownership->timing.tests;
            sum->alternations += ownership->timing.alternations;
            sum->fair_trials += ownership->timing.fair_trials;
            sum->fair_tests += ownership->timing.fair_tests;
        }
    }
}

struct site_timing *turns_pool(const struct evidence *evidence, GArray *judgements) {
    struct site_timing *pooled = g_new0(struct site_timing, evidence->sites.all->len + 1);
    EACH_ELEMENT (struct judgement, judgement, judgements) {
        if (judgement->ownership)
            pool_votes(judgement->ownership, pooled);
    }
    EACH_ELEMENT (struct judgement, judgement, judgements) {
        if (judgement->ownership)
            pool_timing(judgement, pooled);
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
    bool hands_over = hands_data_over(ownership), site_turns = false;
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
                count_overlaps(ownership, access->site, pooled, kind) >= LEAST_OVERLAPS ||
                (!own_turns &&
                 (site->overlaps >= LEAST_OVERLAPS || site_samples_overlap(access->site)));
            site_turns |=
                kind == SHARING_FALSE &&
                shows_turns(site, hands_over || site_hands_data_over(&pooled[access->site->index]));
        }
    }
    known.takes_turns = !known.overlaps[SHARING_FALSE] && (own_turns || site_turns);
    known.overlaps[SHARING_FALSE] &= !line->may_be_chance;
    return known;
}
