#include "analyzer/verdict/locks.h"

#include "analyzer/model/each.h"

static bool is_waited_on(const struct line *line, byte_set bytes) {
    double waiting = 0;
    EACH_ELEMENT (struct touch, touch, line->touches)
        waiting += (touch->bytes & bytes) && !(touch->flags & ACCESS_WRITE) ? touch->weight : 0;
    return waiting * 2 > line->time;
}

static unsigned count_busy_observations(const struct line_access *access) {
    unsigned count = 0;
    EACH_ELEMENT (struct rates_seen, seen, access->rates)
        count += seen->own >= LEAST_LOCKING_RATE;
    return count;
}

static bool is_held_in_common(const struct ownership *ownership, const struct line_access *word) {
    double votes[SHARING_KINDS] = {0};
    EACH_ELEMENT (struct line_access, access, ownership->accesses) {
        if (first_byte(access->bytes) != first_byte(word->bytes) ||
            !conflicts_with_reads(access->flags))
            continue;
        votes[SHARING_TRUE] += access->votes[SHARING_TRUE];
        votes[SHARING_FALSE] += access->votes[SHARING_FALSE];
    }
    return votes[SHARING_TRUE] > 0 && votes[SHARING_TRUE] * 2 >= votes[SHARING_FALSE];
}

static unsigned taken_by(const struct locks *locks, const struct thread *thread) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(locks->taken, thread));
}

/* A lock is taken by an exchange or in a lock routine. Or else, like a ticket lock, it is something
 * that keeps changing, and most of the line's time goes to reading it. Either way it counts only if
 * the threads have it in common, and not if each has its own and seldom visits the other's. */
struct locks locks_find(const struct line *line, const struct ownership *ownership) {
    struct locks locks = {0, g_hash_table_new(NULL, NULL)};
    byte_set changing = 0;
    EACH_ELEMENT (struct line_access, access, ownership->accesses) {
        unsigned seen = count_busy_observations(access);
        if (!seen || !is_held_in_common(ownership, access))
            continue;
        locks.bytes |=
            access->flags & (ACCESS_EXCHANGE | ACCESS_IN_LOCK_ROUTINE) ? access->bytes : 0;
        changing |= (access->flags & ACCESS_WRITE) && seen > 1 ? access->bytes : 0;
    }
    if (changing && is_waited_on(line, changing))
        locks.bytes |= changing;
    EACH_ELEMENT (struct touch, touch, line->touches) {
        if (touch->bytes & locks.bytes)
            g_hash_table_insert(locks.taken, (gpointer)touch->event->thread,
                                GUINT_TO_POINTER(taken_by(&locks, touch->event->thread) |
                                                 words_in(touch->bytes & locks.bytes)));
    }
    return locks;
}

void locks_clear(struct locks *locks) {
    g_hash_table_unref(locks->taken);
}

enum sharing locks_review(const struct locks *locks, const struct line_access *access,
                          const struct thread *thread, const struct thread *neighbour) {
    if (!(taken_by(locks, thread) & taken_by(locks, neighbour)))
        return SHARING_FALSE;
    if (access->bytes & locks->bytes)
        return SHARING_TRUE;
    /* Whoever takes the lock gets its line with it. But two uses that overlap cannot both be under
     * the lock. */
    bool unguarded = (access->met & ~locks->bytes) && !(access->flags & ACCESS_IN_LOCK_ROUTINE);
    return unguarded ? SHARING_FALSE : SHARING_NONE;
}
