#include "analyzer/analysis/judge.h"

#include "analyzer/model/each.h"

/* A look at a thread's bytes that is this much rarer than the use of other bytes changes nothing.
 */
#define RARE_LOOK 4

static bool is_vague(const struct use *use) {
    return use->flags & ACCESS_IMPRECISE;
}

/* Whether one must take the line from the other. An access of unknown kind might be a write. */
static bool conflict(const struct use *a, const struct use *b) {
    return a->thread != b->thread && (((a->flags | b->flags) & ACCESS_WRITE) ||
                                      !(a->flags & ACCESS_READ) || !(b->flags & ACCESS_READ));
}

static bool at_same_time(const struct observation *observation, const struct use *a,
                         const struct use *b) {
    return (thread_of_use(observation, a)->together >> b->thread & 1) &&
           ((a->flags | b->flags) & ACCESS_WRITE);
}

/* How `other` shares the line with `use`, taken on its own. */
static enum sharing relation(const struct observation *observation, const struct use *use,
                             const struct use *other) {
    if (!conflict(use, other) || !at_same_time(observation, use, other))
        return SHARING_NONE;
    if (use->bytes & other->bytes)
        return is_vague(use) || is_vague(other) ? SHARING_NONE : SHARING_TRUE;
    /* The other thread must have been seen to stay off these bytes. */
    uint8_t watched =
        thread_of_use(observation, use)->words & thread_of_use(observation, other)->words;
    return words_in(use->bytes) & watched ? SHARING_FALSE : SHARING_NONE;
}

static enum sharing weigh(const struct observation *observation, const struct use *use) {
    double strongest[SHARING_KINDS] = {0}, on_same_bytes = 0;
    EACH_ELEMENT (struct use, other, observation->uses) {
        enum sharing kind = relation(observation, use, other);
        double both = MIN(use->intensity, other->intensity);
        strongest[kind] = MAX(strongest[kind], both);
        /* This counts at any time, so that a buffer that is handed over is never false sharing. */
        if (conflict(use, other) && (use->bytes & other->bytes))
            on_same_bytes = MAX(on_same_bytes, both);
    }
    if (strongest[SHARING_FALSE] > on_same_bytes * RARE_LOOK)
        return SHARING_FALSE;
    return strongest[SHARING_TRUE] > 0 ? SHARING_TRUE : SHARING_NONE;
}

/* Threads that take one lock in a line get that line with the lock, whatever else they use in it.
 */
static void excuse_guarded_data(struct observation *observation) {
    uint64_t lockers = 0;
    EACH_ELEMENT (struct use, use, observation->uses) {
        if (use->verdict == SHARING_TRUE && (use->flags & ACCESS_EXCHANGE))
            lockers |= 1ULL << use->thread;
    }
    EACH_ELEMENT (struct use, use, observation->uses) {
        uint64_t parties = thread_of_use(observation, use)->together | 1ULL << use->thread;
        if (use->verdict == SHARING_FALSE && !(parties & ~lockers))
            use->verdict = SHARING_NONE;
    }
}

/* A round is short, and can miss the other thread's turn at the same bytes. So bytes that are truly
 * shared in a fair part of the rounds are not falsely shared in the rest. */
static void overrule_by_other_rounds(GArray *observations) {
    unsigned rounds[SHARING_KINDS][LINE_SIZE] = {0};
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct use, use, observation->uses)
            rounds[use->verdict][first_byte(use->bytes)]++;
    }
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct use, use, observation->uses) {
            unsigned byte = first_byte(use->bytes);
            if (use->verdict == SHARING_FALSE &&
                rounds[SHARING_TRUE][byte] * 2 >= rounds[SHARING_FALSE][byte])
                use->verdict = SHARING_NONE;
        }
    }
}

static void find_other_parties(struct observation *observation, struct use *use) {
    bool has_private_party = false;
    EACH_ELEMENT (struct use, other, observation->uses) {
        if (relation(observation, use, other) != use->verdict)
            continue;
        use->transfer_rate += MIN(use->rate, other->rate);
        use->transfers_saturated |= use->saturated && other->saturated;
        has_private_party |= other->verdict != SHARING_TRUE;
    }
    use->involved[use->verdict] = true;
    /* Truly shared bytes have a finding of their own, and are named here only if they are the
     * cause. */
    EACH_ELEMENT (struct use, other, observation->uses) {
        if (relation(observation, use, other) == use->verdict &&
            !(use->verdict == SHARING_FALSE && other->verdict == SHARING_TRUE && has_private_party))
            other->involved[use->verdict] = true;
    }
}

void judge(GArray *observations) {
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct use, use, observation->uses)
            use->verdict = weigh(observation, use);
        excuse_guarded_data(observation);
    }
    overrule_by_other_rounds(observations);
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct use, use, observation->uses) {
            if (use->verdict != SHARING_NONE)
                find_other_parties(observation, use);
        }
    }
}
