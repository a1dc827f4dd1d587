#include "analyzer/verdict/hidden_waits.h"

#include "analyzer/model/each.h"

struct waits {
    double time;
    uint64_t first, last;
};

/* The bytes that are written, and never by an atomic or in a lock routine. */
static byte_set plain_bytes(const struct ownership *ownership) {
    byte_set plain = 0;
    EACH_ELEMENT (struct line_access, access, ownership->accesses) {
        if (access->flags & (ACCESS_ATOMIC | ACCESS_IN_LOCK_ROUTINE) &&
            access->parts[SHARING_FALSE] > 0)
            return 0;
        plain |= access->flags & ACCESS_WRITE ? access->bytes : 0;
    }
    return plain;
}

static void collect(GArray *charges, byte_set plain, GPtrArray *updates) {
    for (guint i = 0; charges && i < charges->len; i++) {
        struct charge *charge = &g_array_index(charges, struct charge, i);
        const struct touch *touch = charge->touch;
        if (charge->wait > 0 && !(touch->flags & ACCESS_ATOMIC) &&
            ((touch->bytes & plain) || (plain && (touch->flags & ACCESS_WRITE))))
            g_ptr_array_add(updates, charge);
    }
}

/* The thread's other work is taken only from the stretch of the run in which it waits. */
static double unhidden_part(const struct waits *waits, const struct thread_facts *facts,
                            double thread_time) {
    double stretch = (double)(waits->last - waits->first + 1) /
                     (double)(facts->last_sample - facts->first_sample + 1);
    double work = MAX(thread_time * stretch - waits->time, 0);
    return MAX(1 - HIDING_WORK * work / waits->time, LEAST_UNHIDDEN);
}

void hidden_waits_discount(const struct evidence *evidence, GArray *judgements) {
    if (evidence->profile->measure != MEASURE_TIME)
        return;
    g_autoptr(GPtrArray) updates = g_ptr_array_new();
    EACH_ELEMENT (struct judgement, judgement, judgements) {
        if (!judgement->contentions)
            continue;
        byte_set plain = plain_bytes(judgement->ownership);
        collect(judgement->contentions[SHARING_FALSE].charges, plain, updates);
        collect(judgement->contentions[SHARING_FALSE].inferred, plain, updates);
    }
    g_autofree struct waits *by_thread = g_new0(struct waits, evidence->profile->threads->len + 1);
    EACH_POINTER (struct charge, charge, updates) {
        const struct event *event = charge->touch->event;
        struct waits *waits = &by_thread[event->thread->index];
        waits->first = waits->time > 0 ? MIN(waits->first, event->time) : event->time;
        waits->last = MAX(waits->last, event->time);
        waits->time += charge->wait;
    }
    EACH_POINTER (struct charge, charge, updates) {
        uint32_t thread = charge->touch->event->thread->index;
        charge->time *= unhidden_part(&by_thread[thread], &evidence->threads.facts[thread],
                                      evidence->threads.times[thread]);
    }
}
