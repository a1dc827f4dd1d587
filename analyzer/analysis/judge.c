#include "analyzer/analysis/judge.h"

#include "analyzer/model/each.h"

/* A look at a thread's bytes that is this much rarer than the use of other bytes changes nothing.
 */
#define RARE_LOOK 4

static bool is_vague(const struct use *use) {
    return use->flags & ACCESS_IMPRECISE;
}

/* Two threads that read one field inside lock routines are using the same lock, and write it too.
 */
static bool takes_line(const struct use *a, const struct use *b) {
    return ((a->flags | b->flags) & ACCESS_WRITE) ||
           ((a->flags & b->flags & ACCESS_IN_LOCK_ROUTINE) && (a->bytes & b->bytes));
}

/* Whether one must take the line from the other. An access of unknown kind might be a write. */
static bool conflict(const struct use *a, const struct use *b) {
    return a->thread != b->thread &&
           (takes_line(a, b) || !(a->flags & ACCESS_READ) || !(b->flags & ACCESS_READ));
}

static bool at_same_time(const struct observation *observation, const struct use *a,
                         const struct use *b) {
    return (thread_of_use(observation, a)->together >> b->thread & 1) && takes_line(a, b);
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

/* What all the observations of a line say together. */
struct history {
    unsigned verdicts[SHARING_KINDS][LINE_SIZE]; /* by a use's first byte */
    uint64_t lock_bytes;
    GHashTable *lockers; /* the threads that take a lock in this line that others take too */
};

static void add_to_history(struct history *history, const struct observation *observation,
                           const struct use *use) {
    history->verdicts[use->verdict][first_byte(use->bytes)]++;
    if (use->verdict == SHARING_TRUE && (use->flags & (ACCESS_EXCHANGE | ACCESS_IN_LOCK_ROUTINE))) {
        history->lock_bytes |= use->bytes;
        g_hash_table_add(history->lockers, (gpointer)thread_of_use(observation, use)->thread);
    }
}

/* A round is short, and can miss the other thread's turn at the same bytes. */
static bool is_truly_shared(const struct history *history, const struct use *use) {
    unsigned byte = first_byte(use->bytes), rounds = history->verdicts[SHARING_TRUE][byte];
    return rounds && rounds * 2 >= history->verdicts[SHARING_FALSE][byte];
}

/* Threads that take a lock get its line with it, whatever else they use there. But two uses at the
 * same moment cannot both be under the lock. */
static bool is_guarded(const struct history *history, const struct observation *observation,
                       const struct use *use) {
    if ((use->met & ~history->lock_bytes) && !(use->flags & ACCESS_IN_LOCK_ROUTINE))
        return false;
    uint64_t parties = thread_of_use(observation, use)->together | 1ULL << use->thread;
    for (guint i = 0; i < observation->threads->len; i++) {
        const struct thread *thread =
            g_array_index(observation->threads, struct observed_thread, i).thread;
        if ((parties >> i & 1) && !g_hash_table_contains(history->lockers, thread))
            return false;
    }
    return true;
}

static void find_other_parties(const struct history *history, struct observation *observation,
                               struct use *use) {
    bool has_private_party = false;
    EACH_ELEMENT (struct use, other, observation->uses) {
        if (relation(observation, use, other) != use->verdict)
            continue;
        use->transfer_rate += MIN(use->rate, other->rate);
        has_private_party |= !is_truly_shared(history, other);
    }
    use->involved[use->verdict] = true;
    /* Truly shared bytes have a finding of their own, and are named here only if they are the
     * cause. */
    EACH_ELEMENT (struct use, other, observation->uses) {
        if (relation(observation, use, other) == use->verdict &&
            !(use->verdict == SHARING_FALSE && is_truly_shared(history, other) &&
              has_private_party))
            other->involved[use->verdict] = true;
    }
}

void judge(GArray *observations) {
    struct history history = {.lockers = g_hash_table_new(NULL, NULL)};
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct use, use, observation->uses) {
            use->verdict = weigh(observation, use);
            add_to_history(&history, observation, use);
        }
    }
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct use, use, observation->uses) {
            if (use->verdict == SHARING_FALSE &&
                (is_truly_shared(&history, use) || is_guarded(&history, observation, use)))
                use->verdict = SHARING_NONE;
            if (use->verdict != SHARING_NONE)
                find_other_parties(&history, observation, use);
        }
    }
    g_hash_table_unref(history.lockers);
}
