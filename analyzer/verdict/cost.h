/* What sharing costs on this run, and what it would cost with a CPU for every thread.
 *
 * A sample's time is lost to the extent that rivals take the line away often enough: a hot
 * instruction that is disturbed now and then is mostly just hot. The loss is measured if a rival
 * was running on another CPU at that moment, and expected if it was only waiting for one. */
#pragma once

#include "analyzer/verdict/turns.h"

/* What a line's rivals do to an access. */
struct effect {
    double parts[SHARING_KINDS]; /* as in struct line_access */
    double presence; /* the part of its time that they account for, when all of them run */
    double pressure; /* the part that one accounts for while it is present, which may be over 1 */
    double rivals;
    double readiness;
};

struct coster {
    const struct evidence *evidence;
    uint8_t *marks; /* by thread, for the line at hand */
};

struct coster coster_new(const struct evidence *evidence);
void coster_clear(struct coster *coster);

/* Fills in the contentions and the open weights of a line that has its ownership and coverage.
 * Returns the time that would be false sharing if the threads were known to overlap. */
double cost_line(struct coster *coster, struct judgement *judgement, struct overlap_known known);

/* See `transfer_rate` in struct contention. */
double cost_transfer_rate(const struct ownership *ownership);

/* The effect over the whole run; all 0 if there is none. */
struct effect cost_mean_effect(const struct coster *coster, const struct judgement *judgement,
                               const struct touch *touch);

/* Call the first for a line before charging its touches, and again with `false` afterwards. */
void cost_mark_users(struct coster *coster, const struct judgement *judgement, bool marked);
void cost_charge(const struct coster *coster, const struct judgement *judgement,
                 const struct touch *touch, const struct effect *effect,
                 struct charge charges[SHARING_KINDS]);
