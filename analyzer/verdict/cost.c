#include "analyzer/verdict/cost.h"

#include "analyzer/model/each.h"

#include <math.h>

enum { MARK_USER = 1, MARK_WRITER = 2 };

struct coster coster_new(const struct evidence *evidence) {
    return (struct coster){evidence, g_new0(uint8_t, evidence->profile->threads->len + 1)};
}

void coster_clear(struct coster *coster) {
    g_free(coster->marks);
}

void cost_mark_users(struct coster *coster, const struct judgement *judgement, bool marked) {
    if (!judgement->ownership)
        return;
    EACH_ELEMENT (struct line_user, user, judgement->ownership->users)
        coster->marks[user->thread->index] = !marked        ? 0
                                             : user->writes ? MARK_USER | MARK_WRITER
                                                            : MARK_USER;
}

/* An access waits if a rival came since the last, and then takes TRANSFER_WEIGHT times as long.
 * Where its own rate is too high to measure, each of the rival's accesses costs it a transfer. */
static double pressure_of(const struct rates_seen *seen, double time_share) {
    return MAX(TRANSFER_WEIGHT * seen->rival / MAX(seen->own, 1),
               seen->rival * TRANSFER_TIME / SECOND / MAX(time_share, 1e-3));
}

/* What a line's users spend on it, of all their time. */
static double time_share_of(const struct coster *coster, const struct judgement *judgement) {
    double time = 0;
    EACH_ELEMENT (struct line_user, user, judgement->ownership->users)
        time += user->samples ? coster->evidence->threads.times[user->thread->index] : 0;
    return time > 0 ? MAX(judgement->line->time / time, 0.1) : 1;
}

static double count_rivals(const struct ownership *ownership, uint16_t flags) {
    return MAX(conflicts_with_reads(flags) ? ownership->users->len - 1.0 : ownership->writers, 1);
}

/* The mean is of what each observation accounts for with all rivals running, so that one busy
 * observation cannot make up for several quiet ones. */
static struct effect effect_of(const struct judgement *judgement, const struct touch *touch,
                               const struct line_access *access, double time_share, guint first,
                               guint count) {
    const struct ownership *ownership = judgement->ownership;
    struct effect effect = {.rivals = count_rivals(ownership, touch->flags),
                            .readiness = ownership->timing.readiness};
    double present = 0, pressure = 0;
    for (guint i = first; i < first + count; i++) {
        double one =
            MIN(pressure_of(&g_array_index(access->rates, struct rates_seen, i), time_share),
                TRANSFER_WEIGHT);
        present += MIN(one * effect.rivals, 1);
        pressure += one * MIN(one * effect.rivals, 1);
    }
    effect.presence = present / MAX(count, 1);
    effect.pressure = present > 0 ? pressure / present : 0;
    memcpy(effect.parts, access->parts, sizeof effect.parts);
    return effect;
}

struct effect cost_mean_effect(const struct coster *coster, const struct judgement *judgement,
                               const struct touch *touch) {
    const struct line_access *access = ownership_access_for(judgement->ownership, touch);
    return access ? effect_of(judgement, touch, access, time_share_of(coster, judgement), 0,
                              access->rates->len)
                  : (struct effect){0};
}

static struct effect effect_near(const struct judgement *judgement, const struct touch *touch,
                                 const struct line_access *access, double time_share) {
    guint total = access->rates->len, count = MIN(total, NEAREST_ROUNDS), low = 0;
    for (guint high = total; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(access->rates, struct rates_seen, middle).time < touch->event->time)
            low = middle + 1;
        else
            high = middle;
    }
    return effect_of(judgement, touch, access, time_share,
                     MIN(low - MIN(low, count / 2), total - count), count);
}

/* The users of a cold line are mostly unknown, so any thread stands for them. */
static bool knows_users(const struct coster *coster, const struct judgement *judgement) {
    return coster->evidence->profile->measure == MEASURE_TIME && judgement->ownership &&
           judgement->ownership->users->len > 1 && judgement->line->warmth != WARMTH_COLD;
}

static bool has_rival_at_work(const struct coster *coster, const struct judgement *judgement,
                              const struct touch *touch) {
    if (!knows_users(coster, judgement))
        return !touch->alone;
    EACH_ELEMENT (struct line_user, user, judgement->ownership->users) {
        const struct thread_facts *facts = &coster->evidence->threads.facts[user->thread->index];
        if (user->thread != touch->event->thread &&
            (user->writes || conflicts_with_reads(touch->flags)) &&
            facts->first_sample <= touch->event->time && touch->event->time <= facts->last_sample)
            return true;
    }
    return false;
}

void cost_charge(const struct coster *coster, const struct judgement *judgement,
                 const struct touch *touch, const struct effect *effect,
                 struct charge charges[SHARING_KINDS]) {
    double running = 0, wait = 0, expected = 0, exposed = 0;
    double weight = touch->weight * effect->presence;
    if (weight > 0 && knows_users(coster, judgement))
        running = threads_count_running(
            coster->evidence->profile, touch->event,
            (struct wanted_threads){
                coster->marks, conflicts_with_reads(touch->flags) ? MARK_USER : MARK_WRITER,
                (unsigned)MIN(ceil(1 / effect->pressure), effect->rivals), effect->readiness > 0});
    else if (touch->concurrent)
        running = effect->rivals;
    if (weight > 0 && running > 0) {
        wait =
            weight * MIN(effect->pressure * running, 1) / MIN(effect->pressure * effect->rivals, 1);
    } else if (weight > 0 && has_rival_at_work(coster, judgement, touch)) {
        exposed = weight * effect->readiness;
        expected = exposed * CLAMP(effect->pressure * effect->rivals, 1, TRANSFER_WEIGHT - 1);
    }
    for (int kind = 0; kind < SHARING_KINDS; kind++) {
        double part = effect->parts[kind];
        charges[kind] =
            (struct charge){touch, part * wait, part * wait, part * expected, part * exposed};
    }
}

static void add_observations(struct contention *contention, const struct judgement *judgement,
                             double time_share) {
    const struct line_access *main = NULL;
    EACH_ELEMENT (struct line_access, access, judgement->ownership->accesses) {
        if (access->parts[contention->kind] > 0 && (!main || access->rates->len > main->rates->len))
            main = access;
    }
    for (guint i = 0; main && i < main->rates->len; i++) {
        double part =
            effect_of(judgement, &(struct touch){.flags = main->flags}, main, time_share, i, 1)
                .presence;
        contention->observations++;
        contention->part_sum += part;
        contention->part_squares += part * part;
    }
}

double cost_transfer_rate(const struct ownership *ownership) {
    double most = 0;
    EACH_ELEMENT (struct line_access, access, ownership->accesses) {
        double sum = 0, rounds = 0, rivals = count_rivals(ownership, access->flags);
        EACH_ELEMENT (struct rates_seen, seen, access->rates) {
            /* A round whose traps are too unsteady to show such a rate does not speak against it.
             */
            if (seen->surest < FREQUENT_RATE)
                continue;
            sum += MIN(MIN(seen->own, seen->rival * rivals), seen->surest);
            rounds++;
        }
        most = MAX(most, access->parts[SHARING_FALSE] * sum / MAX(rounds, 1));
    }
    return ownership->timing.waiting >= LEAST_WAITING ? most : 0;
}

/* Whether the samples show two threads at conflicting work on the line over the same time. Then
 * only a look at those very threads can clear it, whatever others were watched. */
static bool has_sampled_rival(const struct ownership *ownership, const struct touch *touch) {
    if (!ownership->writers)
        return false;
    EACH_ELEMENT (struct line_user, user, ownership->users) {
        if (user->thread != touch->event->thread &&
            (user->writes || conflicts_with_reads(touch->flags)) &&
            user->samples >= WARM_LINE_SAMPLES / 2 && user->first_sample <= touch->event->time &&
            touch->event->time <= user->last_sample)
            return true;
    }
    return false;
}

double cost_line(struct coster *coster, struct judgement *judgement, struct overlap_known known) {
    const struct ownership *ownership = judgement->ownership;
    double time_share = time_share_of(coster, judgement), unproven = 0;
    bool covered = judgement->coverage.share >= 1, timed = judgement->line->timed;
    byte_set involved[SHARING_KINDS] = {0};
    for (enum sharing kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
        if (!known.overlaps[kind] || !(involved[kind] = ownership_involved(ownership, kind)))
            continue;
        judgement->contentions = judgement->contentions ?: g_new0(struct contention, SHARING_KINDS);
        judgement->contentions[kind] = (struct contention){
            .line = judgement->line,
            .kind = kind,
            .watched = ownership->watched,
            .transfer_rate = kind == SHARING_FALSE ? cost_transfer_rate(ownership) : 0,
            .charges = NEW_ARRAY(struct charge)};
        add_observations(&judgement->contentions[kind], judgement, time_share);
    }
    float *open = judgement->open = g_new0(float, judgement->line->touches->len);
    cost_mark_users(coster, judgement, true);
    EACH_ELEMENT (struct touch, touch, judgement->line->touches) {
        const struct line_access *access =
            touch_is_certain(touch) ? ownership_access_for(ownership, touch) : NULL;
        struct effect effect = access && touch->weight > 0
                                   ? effect_near(judgement, touch, access, time_share)
                                   : (struct effect){0};
        struct charge charges[SHARING_KINDS];
        cost_charge(coster, judgement, touch, &effect, charges);
        for (int kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
            if (involved[kind] && touch_is_certain(touch) &&
                ((involved[kind] & touch->bytes) || charge_weight(&charges[kind]) > 0))
                g_array_append_val(judgement->contentions[kind].charges, charges[kind]);
        }
        double explained =
            effect.parts[SHARING_NONE] + effect.parts[SHARING_FALSE] + effect.parts[SHARING_TRUE];
        bool cleared = covered && (access || !timed || !touch_is_certain(touch) ||
                                   !has_sampled_rival(ownership, touch));
        double undecided = known.overlaps[SHARING_FALSE] || known.takes_turns
                               ? 0
                               : MAX(charge_weight(&charges[SHARING_FALSE]),
                                     touch->weight * effect.presence * effect.parts[SHARING_FALSE]);
        unproven += undecided;
        *open++ = (float)(undecided +
                          touch->weight *
                              (effect.presence * (1 - explained) * timed +
                               (cleared ? 0 : 1 - effect.presence * (timed ? 1 : explained))));
    }
    cost_mark_users(coster, judgement, false);
    return unproven;
}
