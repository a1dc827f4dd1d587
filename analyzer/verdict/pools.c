#include "analyzer/verdict/pools.h"

#include "analyzer/model/each.h"

/* The judged lines of one site and warmth. */
struct pool {
    unsigned judged, clean, gone;
    unsigned suspect; /* of the unjudged: those whose threads were seen on different bytes */
    unsigned contended[SHARING_KINDS];
    struct contention *model[SHARING_KINDS]; /* the costliest */
    struct effect sum; /* its parts are each weighted by presence, and so is its pressure */
    unsigned most_clean_samples[LEAST_POOLED_LINES]; /* of its most sampled clean lines */
    const struct line *last_counted;
};

struct site_pools {
    struct pool by_warmth[WARMTH_KINDS];
    struct pool any_warmth;
    double borrowed_time, contended_borrowed_time;
};

struct pools {
    struct coster *coster;
    const struct coverage_finder *finder;
    struct site_pools **by_site; /* NULL where no line was judged */
};

static struct site_pools *pools_of(struct pools *pools, const struct site *site) {
    if (!pools->by_site[site->index])
        pools->by_site[site->index] = g_new0(struct site_pools, 1);
    return pools->by_site[site->index];
}

static struct contention *contention_in(const struct judgement *judgement, enum sharing kind) {
    return judgement->contentions && judgement->contentions[kind].charges
               ? &judgement->contentions[kind]
               : NULL;
}

static void note_clean(struct pool *pool, unsigned samples) {
    pool->clean++;
    for (int i = 0; i < LEAST_POOLED_LINES; i++) {
        unsigned fewer = MIN(samples, pool->most_clean_samples[i]);
        pool->most_clean_samples[i] = MAX(samples, pool->most_clean_samples[i]);
        samples = fewer;
    }
}

static void add_line(struct pool *pool, const struct judgement *judgement, struct effect effect) {
    if (pool->last_counted == judgement->line)
        return;
    pool->last_counted = judgement->line;
    pool->gone += judgement->coverage.gone;
    pool->suspect += judgement->reason == REASON_OVERLAP_UNKNOWN;
    if (judgement->verdict == VERDICT_UNJUDGED)
        return;
    pool->judged++;
    if (judgement->verdict != VERDICT_FALSE ||
        effect.presence * effect.parts[SHARING_FALSE] < 1 / TRANSFER_WEIGHT)
        note_clean(pool, judgement->line->samples);
    for (int kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
        struct contention *contention = contention_in(judgement, kind),
                          **model = &pool->model[kind];
        double part = contention ? effect.presence * effect.parts[kind] : 0;
        if (part <= 0)
            continue;
        pool->contended[kind]++;
        pool->sum.parts[kind] += part;
        pool->sum.presence += part;
        pool->sum.pressure += part * effect.pressure;
        pool->sum.rivals += part * effect.rivals;
        pool->sum.readiness += part * effect.readiness;
        if (!*model || contention->line->time > (*model)->line->time)
            *model = contention;
    }
}

static void fill_pools(struct pools *pools, const struct judgement *judgement) {
    enum warmth warmth = judgement->line->warmth;
    EACH_ELEMENT (struct touch, touch, judgement->line->touches) {
        struct site_pools *own = pools_of(pools, touch->site),
                          *any = pools_of(pools, touch->site->any_object);
        if (own->by_warmth[warmth].last_counted == judgement->line)
            continue;
        struct effect effect = judgement->contentions
                                   ? cost_mean_effect(pools->coster, judgement, touch)
                                   : (struct effect){0};
        add_line(&own->by_warmth[warmth], judgement, effect);
        add_line(&own->any_warmth, judgement, effect);
        add_line(&any->by_warmth[warmth], judgement, effect);
        add_line(&any->any_warmth, judgement, effect);
    }
}

static struct effect mean_effect(const struct pool *pool) {
    struct effect sum = pool->sum;
    struct effect effect = {.presence = sum.presence / pool->judged,
                            .pressure = sum.pressure / sum.presence,
                            .rivals = sum.rivals / sum.presence,
                            .readiness = sum.readiness / sum.presence};
    for (int kind = SHARING_FALSE; kind < SHARING_KINDS; kind++)
        effect.parts[kind] =
            pool->contended[kind] >= LEAST_POOLED_LINES ? sum.parts[kind] / sum.presence : 0;
    return effect;
}

/* Returns the kind of sharing that it is charged with most, or SHARING_NONE. */
static enum sharing infer_charges(struct pools *pools, const struct judgement *judgement,
                                  const struct touch *touch, const struct pool *pool) {
    if (MAX(pool->contended[SHARING_FALSE], pool->contended[SHARING_TRUE]) < LEAST_POOLED_LINES)
        return SHARING_NONE;
    struct effect effect = mean_effect(pool);
    struct charge charges[SHARING_KINDS];
    effect.presence *= MIN(judgement_open_weight(judgement, touch) / touch->weight, 1);
    cost_charge(pools->coster, judgement, touch, &effect, charges);
    for (int kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
        struct contention *model = pool->model[kind];
        if (charge_weight(&charges[kind]) <= 0)
            continue;
        model->inferred = model->inferred ?: NEW_ARRAY(struct charge);
        g_array_append_val(model->inferred, charges[kind]);
    }
    return effect.parts[SHARING_FALSE] >= effect.parts[SHARING_TRUE] ? SHARING_FALSE : SHARING_TRUE;
}

static bool vouches_for(const struct pool *pool, const struct line *line) {
    return pool->clean >= LEAST_POOLED_LINES && pool->judged + pool->suspect < 2 * pool->clean &&
           line->samples <= 2 * pool->most_clean_samples[LEAST_POOLED_LINES - 1] + NOISE_SAMPLES;
}

/* Some were gone when watched, and the few that were still in use were clean. */
static bool has_short_lived_lines(const struct pool *pool) {
    return pool->gone >= LEAST_POOLED_LINES ||
           (pool->gone && pool->clean && pool->clean == pool->judged);
}

static bool is_long_lived(const struct line *line) {
    const struct touch *first = &g_array_index(line->touches, struct touch, 0);
    return line->warmth != WARMTH_COLD &&
           first[line->touches->len - 1].event->time - first->event->time > LONGEST_SHORT_LIFE &&
           line->time > LONGEST_SHORT_LIFE;
}

struct answer {
    enum verdict verdict;
    enum reason reason;
};

static struct answer ask_pools(struct pools *pools, const struct judgement *judgement,
                               const struct touch *touch) {
    const struct line *line = judgement->line;
    const struct site_pools *own = pools->by_site[touch->site->index],
                            *any = pools->by_site[touch->site->any_object->index];
    /* A line that is cold by chance is like the others, but one that several threads are sampled on
     * is more suspect than they. */
    enum sharing kind =
        own && touch_is_certain(touch)
            ? infer_charges(pools, judgement, touch,
                            line->warmth == WARMTH_SHARED &&
                                    own->by_warmth[WARMTH_SHARED].judged < LEAST_POOLED_LINES
                                ? &own->any_warmth
                                : &own->by_warmth[line->warmth])
            : SHARING_NONE;
    if (kind != SHARING_NONE)
        return (struct answer){kind == SHARING_FALSE ? VERDICT_FALSE : VERDICT_TRUE,
                               REASON_LIKE_OTHER_LINES};
    if (own && own->any_warmth.suspect * RARE_LOOK > own->any_warmth.judged)
        return (struct answer){VERDICT_UNJUDGED, REASON_OVERLAP_UNKNOWN};
    /* What looks like false sharing is cleared only by lines of the same kind of object. */
    const struct site_pools *like =
        line->warmth == WARMTH_SHARED || touch->site->splits_lines ? own : any;
    if (like && (vouches_for(&like->by_warmth[line->warmth], line) ||
                 (line->warmth != WARMTH_SHARED && vouches_for(&like->any_warmth, line))))
        return (struct answer){VERDICT_CLEAN, REASON_LIKE_OTHER_LINES};
    if (!touch->site->splits_lines && coverage_needs_no_watching(pools->finder, line, touch))
        return (struct answer){VERDICT_CLEAN, REASON_ALL_STORES_SAMPLED};
    bool gone =
        judgement->coverage.gone || (any && has_short_lived_lines(&any->any_warmth) && !line->hit);
    if (!gone || is_long_lived(line))
        return (struct answer){VERDICT_UNJUDGED, judgement->reason};
    return touch->site->splits_lines ? (struct answer){VERDICT_UNJUDGED, REASON_LEFT_TOO_SOON}
                                     : (struct answer){VERDICT_CLEAN, REASON_SHORT_LIVED};
}

static void extend_to(struct pools *pools, struct judgement *judgement) {
    const GArray *touches = judgement->line->touches;
    float *open = g_new0(float, touches->len);
    struct answer main = {judgement->verdict, judgement->reason};
    double votes = 0;
    cost_mark_users(pools->coster, judgement, true);
    for (guint i = 0; i < touches->len; i++) {
        const struct touch *touch = &g_array_index(touches, struct touch, i);
        double weight = judgement_open_weight(judgement, touch);
        if (weight <= 0)
            continue;
        struct answer answer = ask_pools(pools, judgement, touch);
        open[i] = answer.verdict == VERDICT_UNJUDGED ? (float)weight : 0;
        /* This keeps the answer that most of the weight gets, if there is one. */
        votes += answer.verdict == main.verdict ? weight : -weight;
        main = votes < 0 || answer.verdict == main.verdict ? answer : main;
        votes = ABS(votes);
    }
    cost_mark_users(pools->coster, judgement, false);
    g_free(judgement->open);
    judgement->open = open;
    if (judgement->verdict == VERDICT_UNJUDGED) {
        judgement->verdict = main.verdict;
        judgement->reason = main.reason;
    }
}

static bool is_borrowed(const struct touch *touch) {
    return touch->source != touch->event;
}

/* Samples without an address were dealt out evenly among their instruction's addresses, but a
 * contended one takes longer than the others. This moves time to it, unless it is one of many. */
static void reweigh_borrowed(struct pools *pools, GArray *judgements) {
    EACH_ELEMENT (struct judgement, judgement, judgements) {
        EACH_ELEMENT (struct touch, touch, judgement->line->touches) {
            if (is_borrowed(touch) && touch->weight > 0) {
                struct site_pools *site = pools_of(pools, touch->site);
                site->borrowed_time += touch->weight;
                site->contended_borrowed_time += judgement->contentions ? touch->weight : 0;
            }
        }
    }
    EACH_ELEMENT (struct judgement, judgement, judgements) {
        for (int kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
            struct contention *contention = contention_in(judgement, kind);
            for (guint i = 0; contention && i < contention->charges->len; i++) {
                struct charge *charge = &g_array_index(contention->charges, struct charge, i);
                const struct site_pools *site = pools_of(pools, charge->touch->site);
                if (charge->wait <= 0 || !is_borrowed(charge->touch) ||
                    site->any_warmth.contended[kind] >= LEAST_POOLED_LINES)
                    continue;
                double part = site->contended_borrowed_time / site->borrowed_time;
                charge->time = charge->wait *= TRANSFER_WEIGHT / (1 + part * (TRANSFER_WEIGHT - 1));
            }
        }
    }
}

static GPtrArray *find_unplaced(const struct pools *pools) {
    const struct evidence *evidence = pools->coster->evidence;
    GPtrArray *unplaced = g_ptr_array_new();
    EACH_ELEMENT (struct touch, touch, evidence->lines.unplaced) {
        const struct site_pools *any = pools->by_site[touch->site->any_object->index];
        const struct pool *pool = any ? &any->any_warmth : &(struct pool){0};
        bool clean = pool->clean == pool->judged && pool->clean + pool->gone >= LEAST_POOLED_LINES;
        if (!clean && !touch->alone && evidence->profile->measure == MEASURE_TIME)
            g_ptr_array_add(unplaced, touch);
    }
    return unplaced;
}

GPtrArray *pools_extend(struct coster *coster, const struct coverage_finder *finder,
                        GArray *judgements) {
    guint count = coster->evidence->sites.all->len;
    struct pools pools = {coster, finder, g_new0(struct site_pools *, count + 1)};
    EACH_ELEMENT (struct judgement, judgement, judgements) {
        if (judgement->ownership && judgement->reason != REASON_ALONE)
            fill_pools(&pools, judgement);
    }
    EACH_ELEMENT (struct judgement, judgement, judgements) {
        if (judgement->unjudged_time > 0 && judgement->reason != REASON_OVERLAP_UNKNOWN)
            extend_to(&pools, judgement);
    }
    reweigh_borrowed(&pools, judgements);
    GPtrArray *unplaced = find_unplaced(&pools);
    for (guint i = 0; i < count; i++)
        g_free(pools.by_site[i]);
    g_free(pools.by_site);
    return unplaced;
}
