#include "analyzer/verdict/relation.h"

/* Two threads that read one field inside lock routines are using the same lock, and write it too.
 */
static bool takes_line(const struct use *a, const struct use *b) {
    return ((a->flags | b->flags) & ACCESS_WRITE) ||
           ((a->flags & b->flags & ACCESS_IN_LOCK_ROUTINE) && (a->bytes & b->bytes));
}

/* An access of unknown kind might be a write. */
static bool may_take_line(const struct use *a, const struct use *b) {
    return takes_line(a, b) || !(a->flags & b->flags & ACCESS_READ);
}

/* A hardware sample of unknown size still has its exact address. */
static bool surely_overlap(const struct observation *observation, const struct use *a,
                           const struct use *b) {
    return !((a->flags | b->flags) & ACCESS_IMPRECISE) ||
           (observation->kind == OBSERVED_BY_SAMPLES &&
            first_byte(a->bytes) == first_byte(b->bytes));
}

struct relation relation_between(const struct observation *observation, const struct use *use,
                                 const struct use *first, const struct use *end) {
    struct relation relation = {0};
    double on_same = 0, elsewhere = 0, writes_elsewhere = 0;
    byte_set same = 0, others = 0;
    for (const struct use *other = first; other < end; other++) {
        /* As with a slot for each CPU, which stays in one cache whichever thread runs there. */
        if (are_pinned_together(use->only_cpu, other->only_cpu) || !may_take_line(use, other))
            continue;
        double both = MIN(use->rate, other->rate);
        relation.rate += other->rate;
        if (use->bytes & other->bytes) {
            on_same = MAX(on_same, both);
            same |= takes_line(use, other) && surely_overlap(observation, use, other) ? other->bytes
                                                                                      : 0;
        } else if (takes_line(use, other)) {
            elsewhere = MAX(elsewhere, both);
            writes_elsewhere =
                other->flags & ACCESS_WRITE ? MAX(writes_elsewhere, both) : writes_elsewhere;
            others |= other->bytes;
        }
    }
    /* A thread that spins on one word reads it as often as it likes, so only its writes can make
     * its use of these bytes count as rare. */
    if ((on_same > 0 ? writes_elsewhere : elsewhere) > RARE_LOOK * on_same) {
        relation.known = words_in(use->bytes) & observed_thread(observation, first->thread)->words &
                         observed_thread(observation, use->thread)->words;
        relation.kind = SHARING_FALSE;
        relation.bytes = others;
    } else if (same) {
        relation.known = true;
        relation.kind = SHARING_TRUE;
        relation.bytes = same;
    }
    return relation;
}
