#include "analyzer/verdict/judge.h"

#include "analyzer/model/each.h"
#include "analyzer/verdict/atomic_weights.h"
#include "analyzer/verdict/locks.h"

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

/* As with a slot for each CPU, which stays in one cache whichever thread runs there. */
static bool on_one_cpu(const struct use *a, const struct use *b) {
    return a->only_cpu && a->only_cpu == b->only_cpu;
}

/* Whether one must take the line from the other. An access of unknown kind might be a write. */
static bool conflict(const struct use *a, const struct use *b) {
    return a->thread != b->thread && !on_one_cpu(a, b) &&
           (takes_line(a, b) || !(a->flags & ACCESS_READ) || !(b->flags & ACCESS_READ));
}

/* How `other` shares the line with `use`, taken on its own. */
static enum sharing relation(const struct observation *observation, const struct use *use,
                             const struct use *other) {
    if (!uses_coincide(observation, use, other) || !takes_line(use, other) ||
        on_one_cpu(use, other))
        return SHARING_NONE;
    /* A hardware sample of unknown size still has its exact address. */
    bool same_address = !observation->watched && first_byte(use->bytes) == first_byte(other->bytes);
    if (use->bytes & other->bytes)
        return (is_vague(use) || is_vague(other)) && !same_address ? SHARING_NONE : SHARING_TRUE;
    /* The other thread must have been seen to stay off these bytes. */
    word_set watched =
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

/* Stands for one thread's reading, or writing, of some bytes. */
static gpointer habit_of(const struct observation *observation, const struct use *use) {
    uint64_t thread = thread_of_use(observation, use)->thread->index;
    return GSIZE_TO_POINTER((thread * LONGEST_LINE + first_byte(use->bytes)) * 2 +
                            ((use->flags & ACCESS_WRITE) != 0));
}

/* `tallies` counts the verdicts on each habit. */
static void tally_verdict(GHashTable *tallies, const struct observation *observation,
                          const struct use *use) {
    unsigned *tally = g_hash_table_lookup(tallies, habit_of(observation, use));
    if (!tally)
        g_hash_table_insert(tallies, habit_of(observation, use),
                            tally = g_new0(unsigned, SHARING_KINDS));
    tally[use->verdict]++;
}

/* A round is short, and can miss the other thread's turn at the same bytes. */
static bool is_truly_shared(GHashTable *tallies, const struct observation *observation,
                            const struct use *use) {
    const unsigned *tally = g_hash_table_lookup(tallies, habit_of(observation, use));
    return tally[SHARING_TRUE] && tally[SHARING_TRUE] * 2 >= tally[SHARING_FALSE];
}

static void find_other_parties(GHashTable *tallies, GHashTable *private_writers,
                               struct observation *observation, struct use *use) {

    EACH_ELEMENT (struct use, other, observation->uses) {
        enum sharing kind = relation(observation, use, other);
        /* Truly shared bytes also pay for what else takes their line away. */
        if (kind == use->verdict || (kind == SHARING_FALSE && use->verdict == SHARING_TRUE))
            use->transfer_rate += MIN(use->rate, other->rate);
    }
    use->involved[use->verdict] = true;
    /* Truly shared bytes have a finding of their own, and are named here only if they are the
     * cause. */
    EACH_ELEMENT (struct use, other, observation->uses) {
        if (relation(observation, use, other) == use->verdict &&
            !(use->verdict == SHARING_FALSE && is_truly_shared(tallies, observation, other) &&
              g_hash_table_contains(private_writers, thread_of_use(observation, other)->thread)))
            other->involved[use->verdict] = true;
    }
}

void judge(const struct line *line, GArray *observations) {
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    atomic_weights_apply(line, observations);
    EACH_ELEMENT (struct observation, observation, observations) {
        locks_discount_bare_reads(observation);
        EACH_ELEMENT (struct use, use, observation->uses) {
            use->verdict = weigh(observation, use);
            tally_verdict(tallies, observation, use);
        }
    }
    g_autoptr(GHashTable) private_writers = g_hash_table_new(NULL, NULL);
    struct locks locks = locks_find(line, observations);
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct use, use, observation->uses) {
            if (use->verdict == SHARING_FALSE)
                use->verdict = locks_review(&locks, observation, use);
            if (use->verdict == SHARING_FALSE && is_truly_shared(tallies, observation, use))
                use->verdict = SHARING_NONE;
            if (use->verdict == SHARING_FALSE && (use->flags & ACCESS_WRITE))
                g_hash_table_add(private_writers,
                                 (gpointer)thread_of_use(observation, use)->thread);
        }
    }
    locks_clear(&locks);
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct use, use, observation->uses) {
            if (use->verdict != SHARING_NONE)
                find_other_parties(tallies, private_writers, observation, use);
        }
    }
}
