#include "analyzer/verdict/locks.h"

#include "analyzer/model/each.h"

/* Accesses a second. An exchange that is rarer may be a mere atomic store, as in a set-up. */
#define LOCKING_RATE 2e3

void locks_discount_bare_reads(struct observation *observation) {
    uint64_t writers = 0;
    EACH_ELEMENT (struct use, use, observation->uses) {
        if ((use->flags & ACCESS_IN_LOCK_ROUTINE) && (use->flags & ACCESS_WRITE))
            writers |= 1ULL << use->thread;
    }
    EACH_ELEMENT (struct use, use, observation->uses) {
        if (!(writers >> use->thread & 1))
            use->flags &= (uint16_t)~ACCESS_IN_LOCK_ROUTINE;
    }
}

static bool is_waited_on(const struct line *line, byte_set bytes) {
    double waiting = 0, total = 0;
    EACH_ELEMENT (struct touch, touch, line->touches) {
        total += touch->weight;
        waiting += (touch->bytes & bytes) && !(touch->flags & ACCESS_WRITE) ? touch->weight : 0;
    }
    return waiting * 2 > total;
}

static bool may_lock(const struct use *use) {
    return use->flags & (ACCESS_WRITE | ACCESS_IN_LOCK_ROUTINE);
}

/* A lock is taken by an exchange or in a lock routine. Or else, like a ticket lock, it is something
 * that keeps changing, and most of the line's time goes to reading it. Either way it counts only if
 * the threads have it in common, and not if each has its own and seldom visits the other's. */
struct locks locks_find(const struct line *line, GArray *observations) {
    double intensities[SHARING_KINDS][LONGEST_LINE] = {0};
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct use, use, observation->uses)
            intensities[use->verdict][first_byte(use->bytes)] += may_lock(use) ? use->intensity : 0;
    }
    struct locks locks = {0, g_hash_table_new(NULL, NULL)};
    byte_set changed = 0, changed_again = 0;
    EACH_ELEMENT (struct observation, observation, observations) {
        byte_set written = 0;
        EACH_ELEMENT (struct use, use, observation->uses) {
            unsigned byte = first_byte(use->bytes);
            if (use->verdict != SHARING_TRUE || use->rate < LOCKING_RATE ||
                intensities[SHARING_TRUE][byte] * 2 < intensities[SHARING_FALSE][byte])
                continue;
            locks.bytes |= use->flags & (ACCESS_EXCHANGE | ACCESS_IN_LOCK_ROUTINE) ? use->bytes : 0;
            written |= use->flags & ACCESS_WRITE ? use->bytes : 0;
        }
        changed_again |= changed & written;
        changed |= written;
    }
    if (is_waited_on(line, changed_again))
        locks.bytes |= changed_again;
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct use, use, observation->uses) {
            if (use->bytes & locks.bytes)
                g_hash_table_add(locks.takers, (gpointer)thread_of_use(observation, use)->thread);
        }
    }
    return locks;
}

void locks_clear(struct locks *locks) {
    g_hash_table_unref(locks->takers);
}

enum sharing locks_review(const struct locks *locks, const struct observation *observation,
                          const struct use *use) {
    uint64_t parties = thread_of_use(observation, use)->together | 1ULL << use->thread;
    for (guint i = 0; i < observation->threads->len; i++) {
        const struct thread *thread =
            g_array_index(observation->threads, struct observed_thread, i).thread;
        if ((parties >> i & 1) && !g_hash_table_contains(locks->takers, thread))
            return SHARING_FALSE;
    }
    if (use->bytes & locks->bytes)
        return SHARING_TRUE;
    /* Whoever takes the lock gets its line with it. But two uses at the same moment cannot both be
     * under the lock. */
    bool unguarded = (use->met & ~locks->bytes) && !(use->flags & ACCESS_IN_LOCK_ROUTINE);
    return unguarded ? SHARING_FALSE : SHARING_NONE;
}
