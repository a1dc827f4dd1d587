#include "analyzer/verdict/verdicts.h"

#include "analyzer/evidence/observe.h"
#include "analyzer/model/each.h"
#include "analyzer/verdict/hidden_waits.h"
#include "analyzer/verdict/pools.h"
#include "analyzer/verdict/totals.h"
#include "analyzer/verdict/turns.h"

static bool has_any_votes(const struct ownership *ownership) {
    return ownership_has_votes(ownership, SHARING_NONE) ||
           ownership_has_votes(ownership, SHARING_FALSE) ||
           ownership_has_votes(ownership, SHARING_TRUE);
}

/* Samples stand in only where no round saw two threads on the line. */
static void examine(const struct evidence *evidence, struct coverage_finder *finder,
                    struct judgement *judgement) {
    const struct line *line = judgement->line;
    bool timed = evidence->profile->measure == MEASURE_TIME;
    g_autoptr(GArray) observations = observations_new();
    (timed ? observe_rounds : observe_memory_samples)(line, observations);
    judgement->ownership = ownership_find(line, observations, &evidence->threads);
    judgement->coverage = coverage_of(finder, line, observations, judgement->ownership);
    if (!timed || !line->shared || has_any_votes(judgement->ownership))
        return;
    observe_clock_samples(&evidence->sites, line, g_array_set_size(observations, 0));
    struct ownership *by_samples =
        observations->len ? ownership_find(line, observations, &evidence->threads) : NULL;
    bool better = by_samples && has_any_votes(by_samples);
    ownership_free(better ? judgement->ownership : by_samples);
    judgement->ownership = better ? by_samples : judgement->ownership;
}

static double total_weight(const struct contention *contention) {
    double weight = 0;
    for (guint i = 0; contention->charges && i < contention->charges->len; i++)
        weight += charge_weight(&g_array_index(contention->charges, struct charge, i));
    return weight;
}

/* A thread that loses far more to true sharing on a line gains little from padding. */
static void drop_overshadowed(struct contention contentions[SHARING_KINDS], double *by_thread) {
    if (!contentions[SHARING_FALSE].charges || !contentions[SHARING_TRUE].charges)
        return;
    EACH_ELEMENT (struct charge, charge, contentions[SHARING_TRUE].charges)
        by_thread[charge->touch->event->thread->index] += charge_weight(charge);
    EACH_ELEMENT (struct charge, charge, contentions[SHARING_FALSE].charges)
        by_thread[charge->touch->event->thread->index] -= OVERSHADOWED * charge_weight(charge);
    EACH_ELEMENT (struct charge, charge, contentions[SHARING_FALSE].charges) {
        if (by_thread[charge->touch->event->thread->index] > 0)
            *charge = (struct charge){.touch = charge->touch};
    }
    for (int kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
        EACH_ELEMENT (struct charge, charge, contentions[kind].charges)
            by_thread[charge->touch->event->thread->index] = 0;
    }
    if (total_weight(&contentions[SHARING_FALSE]) <= 0 &&
        total_weight(&contentions[SHARING_TRUE]) > 0)
        g_clear_pointer(&contentions[SHARING_FALSE].charges, g_array_unref);
}

static void total_open(struct judgement *judgement) {
    judgement->unjudged_time = 0;
    EACH_ELEMENT (struct touch, touch, judgement->line->touches)
        judgement->unjudged_time += judgement_open_weight(judgement, touch);
}

static bool has_sharing(const struct judgement *judgement, enum sharing kind, bool settled) {
    const struct contention *contentions = judgement->contentions;
    return contentions && contentions[kind].charges &&
           (settled || total_weight(&contentions[kind]) >= judgement->unjudged_time);
}

static enum reason why_clean(const struct judgement *judgement, struct overlap_known known) {
    if (known.takes_turns)
        return REASON_TAKES_TURNS;
    bool looked = judgement->coverage.share >= 1 ||
                  (judgement->ownership && has_any_votes(judgement->ownership));
    return looked ? REASON_NO_RIVAL : REASON_ALONE;
}

static enum reason why_uncovered(const struct line *line) {
    if (!line->timed)
        return REASON_FEW_SAMPLES;
    return line->watches ? REASON_PARTLY_WATCHED : REASON_NOT_WATCHED;
}

/* What looks like true sharing may be false, if the accesses are smaller than was guessed. */
static void doubt_sizes(struct judgement *judgement) {
    g_clear_pointer(&judgement->contentions[SHARING_TRUE].charges, g_array_unref);
    g_clear_pointer(&judgement->open, g_free);
    total_open(judgement);
    judgement->reason = REASON_FEW_SAMPLES;
}

/* `unproven` is the time that would be false sharing if the threads were known to overlap. */
static void decide(struct judgement *judgement, struct overlap_known known, double unproven) {
    const struct line *line = judgement->line;
    total_open(judgement);
    bool settled = judgement->unjudged_time <= line->time / TRANSFER_WEIGHT &&
                   (judgement->coverage.share >= 1 || line->time > 0);
    if (has_sharing(judgement, SHARING_FALSE, settled || line->time <= 0)) {
        judgement->verdict = VERDICT_FALSE;
        judgement->reason = REASON_OVERLAP;
    } else if (unproven * 2 > judgement->unjudged_time) {
        judgement->reason = line->timed || line->hit ? REASON_OVERLAP_UNKNOWN : REASON_FEW_SAMPLES;
    } else if (has_sharing(judgement, SHARING_TRUE, settled) && line->sizes_in_doubt) {
        doubt_sizes(judgement);
    } else if (has_sharing(judgement, SHARING_TRUE, settled)) {
        judgement->verdict = VERDICT_TRUE;
        judgement->reason = REASON_OVERLAP;
    } else if (settled) {
        judgement->verdict = VERDICT_CLEAN;
        judgement->reason = why_clean(judgement, known);
    } else {
        judgement->reason = why_uncovered(line);
    }
}

static void judgement_clear(gpointer data) {
    struct judgement *judgement = data;
    for (int kind = 0; judgement->contentions && kind < SHARING_KINDS; kind++) {
        g_clear_pointer(&judgement->contentions[kind].charges, g_array_unref);
        g_clear_pointer(&judgement->contentions[kind].inferred, g_array_unref);
    }
    g_free(judgement->contentions);
    g_free(judgement->open);
    ownership_free(judgement->ownership);
}

struct verdicts *verdicts_judge(const struct evidence *evidence) {
    struct verdicts *verdicts = g_new0(struct verdicts, 1);
    GArray *judgements = verdicts->judgements = NEW_ARRAY(struct judgement);
    g_array_set_clear_func(judgements, judgement_clear);
    struct coverage_finder *finder = coverage_finder_new(evidence);
    EACH_POINTER (struct line, line, evidence->lines.all) {
        struct judgement judgement = {.line = line};
        if (line->shared || line->watches)
            examine(evidence, finder, &judgement);
        else if (evidence->profile->measure != MEASURE_TIME)
            judgement.open = g_new0(float, line->touches->len);
        g_array_append_val(judgements, judgement);
    }

    g_autofree struct site_timing *pooled = turns_pool(evidence, judgements);
    g_autofree double *by_thread = g_new0(double, evidence->profile->threads->len + 1);
    struct coster coster = coster_new(evidence);
    EACH_ELEMENT (struct judgement, judgement, judgements) {
        struct overlap_known known =
            judgement->ownership ? turns_decide(judgement, pooled) : (struct overlap_known){0};
        double unproven = judgement->ownership ? cost_line(&coster, judgement, known) : 0;
        if (judgement->contentions)
            drop_overshadowed(judgement->contentions, by_thread);
        decide(judgement, known, unproven);
    }
    g_autoptr(GPtrArray) unplaced = pools_extend(&coster, finder, judgements);
    coverage_finder_free(finder);
    coster_clear(&coster);
    hidden_waits_discount(evidence, judgements);
    totals_add_up(evidence, unplaced, verdicts);
    return verdicts;
}

void verdicts_free(struct verdicts *verdicts) {
    g_array_unref(verdicts->judgements);
    g_free(verdicts);
}
