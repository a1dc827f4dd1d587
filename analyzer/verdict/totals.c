#include "analyzer/verdict/totals.h"

#include "analyzer/model/each.h"
#include "analyzer/verdict/cost.h"

struct gaps {
    struct gap *by_site;
    GHashTable *by_site_and_thread;
};

static void add_to_gap(struct gap *gap, const struct touch *touch, double time,
                       enum reason reason) {
    if (!gap->touch || reason == REASON_OVERLAP_UNKNOWN || reason == REASON_LEFT_TOO_SOON) {
        gap->touch = touch;
        gap->reason = reason;
    }
    gap->time += time;
    gap->samples++;
}

/* A thread that is slowed keeps coming back to a few lines, so cold ones do not count for it. */
static void add_to_site(struct gaps *gaps, const struct touch *touch, double time,
                        enum reason reason, bool cold) {
    guint site = touch->site->any_object->index;
    add_to_gap(&gaps->by_site[site], touch, time, reason);
    if (cold)
        return;
    gpointer key = GSIZE_TO_POINTER((uint64_t)site << 32 | touch->event->thread->index);
    struct gap *own = g_hash_table_lookup(gaps->by_site_and_thread, key);
    if (!own)
        g_hash_table_insert(gaps->by_site_and_thread, key, own = g_new0(struct gap, 1));
    add_to_gap(own, touch, time, reason);
}

static void keep_larger(struct gap *largest, const struct gap *gap) {
    if (gap->samples >= LEAST_FINDING_SAMPLES && gap->time > largest->time)
        *largest = *gap;
}

static void total_contention(struct contention *contention) {
    EACH_ELEMENT (struct charge, charge, contention->charges) {
        contention->time += charge->time;
        contention->expected += charge->expected;
    }
}

static void add_line(struct verdicts *verdicts, struct gaps *gaps, struct judgement *judgement) {
    struct gap gap = {0};
    enum reason reason =
        judgement->verdict == VERDICT_UNJUDGED ? judgement->reason : REASON_PARTLY_WATCHED;
    EACH_ELEMENT (struct touch, touch, judgement->line->touches) {
        double open = judgement_open_weight(judgement, touch);
        if (open <= 0)
            continue;
        add_to_gap(&gap, touch, open, reason);
        add_to_site(gaps, touch, open, reason, judgement->line->warmth == WARMTH_COLD);
    }
    keep_larger(&verdicts->largest_gap, &gap);
    if (judgement->reason == REASON_OVERLAP_UNKNOWN && gap.touch && judgement->ownership &&
        cost_transfer_rate(judgement->ownership) >= FREQUENT_RATE)
        verdicts->thread_gap = gap;
    judgement->unjudged_time = MIN(gap.time, judgement->line->time);
    verdicts->lines[judgement->verdict]++;
    verdicts->unjudged_by_reason[reason] += judgement->unjudged_time;
    verdicts->times[VERDICT_UNJUDGED] += judgement->unjudged_time;
    verdicts->times[MAX(judgement->verdict, VERDICT_CLEAN)] +=
        judgement->line->time - judgement->unjudged_time;
    for (int kind = SHARING_FALSE; judgement->contentions && kind < SHARING_KINDS; kind++) {
        if (judgement->contentions[kind].charges)
            total_contention(&judgement->contentions[kind]);
    }
}

static void find_thread_gap(const struct evidence *evidence, GHashTable *gaps,
                            struct verdicts *verdicts) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, gaps);
    for (gpointer value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const struct gap *gap = value;
        double own = evidence->threads.times[gap->touch->event->thread->index];
        if (gap->samples >= LEAST_VISIBLE_SAMPLES &&
            gap->time > THREAD_SHARE_RATIO * MOST_UNJUDGED_SHARE * own)
            keep_larger(&verdicts->thread_gap, gap);
    }
}

void totals_add_up(const struct evidence *evidence, const GPtrArray *unplaced,
                   struct verdicts *verdicts) {
    struct gaps gaps = {g_new0(struct gap, evidence->sites.all->len + 1),
                        g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    EACH_ELEMENT (struct judgement, judgement, verdicts->judgements)
        add_line(verdicts, &gaps, judgement);
    EACH_POINTER (struct touch, touch, unplaced) {
        add_to_site(&gaps, touch, touch->weight, REASON_NO_ADDRESS, false);
        verdicts->unjudged_by_reason[REASON_NO_ADDRESS] += touch->weight;
        verdicts->times[VERDICT_UNJUDGED] += touch->weight;
    }
    for (guint i = 0; i < evidence->sites.all->len; i++)
        keep_larger(&verdicts->largest_gap, &gaps.by_site[i]);
    if (evidence->profile->measure == MEASURE_TIME)
        find_thread_gap(evidence, gaps.by_site_and_thread, verdicts);
    g_hash_table_unref(gaps.by_site_and_thread);
    g_free(gaps.by_site);
}
