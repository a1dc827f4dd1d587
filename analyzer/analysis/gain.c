#include "analyzer/analysis/gain.h"

#include "analyzer/model/each.h"

#include <math.h>

/* The range is the estimate times and divided by this, which is just under the square root of 2. */
#define SPREAD 1.41

enum kind { KIND_ATOMIC, KIND_PLAIN_UPDATE, KIND_LOAD, KIND_SHARED_ATOMIC, KINDS };

struct loss {
    double time[KINDS];
};

struct losses {
    GHashTable *by_thread;
};

struct losses *losses_new(void) {
    struct losses *losses = g_new(struct losses, 1);
    losses->by_thread = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return losses;
}

void losses_free(struct losses *losses) {
    g_hash_table_unref(losses->by_thread);
    g_free(losses);
}

void losses_add(struct losses *losses, const struct contention *contention, double scale) {
    /* The load of a plain `+=` takes the time, but it is the update that was measured. */
    byte_set written = 0;
    EACH_ELEMENT (struct charge, charge, contention->charges)
        written |= charge->touch->flags & ACCESS_WRITE ? charge->touch->bytes : 0;
    EACH_ELEMENT (struct charge, charge, contention->charges) {
        const struct touch *touch = charge->touch;
        struct loss *loss = g_hash_table_lookup(losses->by_thread, touch->event->thread);
        if (!loss)
            g_hash_table_insert(losses->by_thread, (gpointer)touch->event->thread,
                                loss = g_new0(struct loss, 1));
        enum kind kind = touch->flags & ACCESS_ATOMIC ? KIND_ATOMIC
                         : touch->bytes & written     ? KIND_PLAIN_UPDATE
                                                      : KIND_LOAD;
        if (contention->kind == SHARING_FALSE)
            loss->time[kind] += charge->time * scale;
        else if (kind == KIND_ATOMIC)
            loss->time[KIND_SHARED_ATOMIC] += charge->time * scale;
    }
}

/* The part of the time at an access that goes away. An access is not free on a line of its own. */
static double saved_time(const struct loss *loss, const struct costs_record *costs) {
    double atomic = 1 - (double)costs->atomic_alone / (double)costs->atomic_shared;
    double plain = 1 - (double)costs->plain_alone / (double)costs->plain_shared;
    /* A truly shared atomic has been riding along on a line that its thread often had already. On
     * its own, it will fetch its line every time. */
    double added = loss->time[KIND_SHARED_ATOMIC] *
                   MAX((double)costs->handover / (double)costs->atomic_shared - 1, 0);
    return -added + loss->time[KIND_ATOMIC] * MAX(atomic, 0) +
           loss->time[KIND_PLAIN_UPDATE] * MAX(plain, 0) +
           loss->time[KIND_LOAD] * MAX(MAX(plain, atomic), 0);
}

struct gain gain_estimate(const struct losses *losses, const struct costs_record *costs,
                          const double *thread_times, double cpu_time) {
    double gross = 0, involved = 0, least_left = 1;
    GHashTableIter iterator;
    gpointer thread, loss;
    g_hash_table_iter_init(&iterator, losses->by_thread);
    while (g_hash_table_iter_next(&iterator, &thread, &loss)) {
        double own = thread_times[((const struct thread *)thread)->index];
        double own_saved = MIN(saved_time(loss, costs), 0.98 * own);

        involved += own;
        for (int kind = 0; kind < KIND_SHARED_ATOMIC; kind++)
            gross += ((struct loss *)loss)->time[kind];
        least_left = own > 0 ? MIN(least_left, 1 - own_saved / own) : least_left;
    }
    /* The thread that is worst hit is taken to set the pace of those that it shares with. */
    double middle = cpu_time / (cpu_time - involved * (1 - least_left));
    return (struct gain){MAX(middle / SPREAD, 1),
                         MIN(middle * SPREAD, MAX(middle, 1) + 3 * gross / cpu_time)};
}
