#include "analyzer/findings/gain.h"

#include "analyzer/model/each.h"

/* The range is the estimate times and divided by this, which is just under the square root of 2. */
#define MARGIN 1.41

/* From this many lines in use at once, a thread counts as going from line to line at random. */
#define SCATTERED_LINES 6

enum kind { KIND_ATOMIC, KIND_PLAIN_UPDATE, KIND_LOAD, KIND_SHARED_ATOMIC, KINDS };

/* When a thread lost time, and how much. */
struct span {
    uint64_t start, end;
    double time, first_time;
};

struct loss {
    double time[KINDS];
    bool atomics, plain_reads, plain_writes; /* what it does on the lines, at a cost or not */
    struct span whole, on_line;
    /* Over the lines that were sampled more than once: the time between their first sample and
     * their last, and how much of it was lost on them. */
    double revisit_time, revisit_span;
};

static void span_add(struct span *span, const struct event *event, double time) {
    if (span->time <= 0)
        *span = (struct span){event->time, event->time, 0, time};
    span->start = MIN(span->start, event->time);
    span->end = MAX(span->end, event->time);
    span->time += time;
}

static void end_line(gpointer thread, gpointer value, gpointer unused) {
    (void)thread, (void)unused;
    struct loss *loss = value;
    loss->revisit_time += loss->on_line.time - loss->on_line.first_time;
    loss->revisit_span += (double)(loss->on_line.end - loss->on_line.start);
    loss->on_line = (struct span){0};
}

static void add_false_charge(struct loss *loss, const struct charge *charge, enum kind kind,
                             double scale) {
    uint16_t flags = charge->touch->flags;
    loss->time[kind] += charge->wait * scale;
    loss->atomics |= kind == KIND_ATOMIC;
    loss->plain_reads |= kind != KIND_ATOMIC && (flags & ACCESS_READ);
    loss->plain_writes |= kind != KIND_ATOMIC && (flags & ACCESS_WRITE);
    if (charge->wait > 0) {
        span_add(&loss->whole, charge->touch->event, charge->wait * scale);
        span_add(&loss->on_line, charge->touch->event, charge->wait);
    }
}

/* `scale` is how many lines like this one there are thought to be for each that was judged. */
static void add_losses(GHashTable *losses, const struct contention *contention, double scale) {
    /* The load of a plain `+=` takes the time, but it is the update that was measured. */
    byte_set written = 0;
    EACH_ELEMENT (struct charge, charge, contention->charges)
        written |= charge->touch->flags & ACCESS_WRITE ? charge->touch->bytes : 0;
    EACH_ELEMENT (struct charge, charge, contention->charges) {
        const struct touch *touch = charge->touch;
        struct loss *loss = g_hash_table_lookup(losses, touch->event->thread);
        if (!loss)
            g_hash_table_insert(losses, (gpointer)touch->event->thread,
                                loss = g_new0(struct loss, 1));
        enum kind kind = touch->flags & ACCESS_ATOMIC ? KIND_ATOMIC
                         : touch->bytes & written     ? KIND_PLAIN_UPDATE
                                                      : KIND_LOAD;
        if (contention->kind == SHARING_FALSE)
            add_false_charge(loss, charge, kind, scale);
        else if (kind == KIND_ATOMIC)
            loss->time[KIND_SHARED_ATOMIC] += charge->wait * scale;
    }
    g_hash_table_foreach(losses, end_line, NULL);
}

/* The calibration that is most like what a thread does. */
static enum pattern pattern_of(const struct loss *loss, enum kind kind) {
    double share = loss->whole.time / (double)(loss->whole.end - loss->whole.start + 1);
    double lines = loss->revisit_time > 0 ? share * loss->revisit_span / loss->revisit_time : 1;
    unsigned variant = lines >= SCATTERED_LINES ? 2 : lines > 1.5;
    if (!loss->atomics)
        return kind == KIND_LOAD ? PATTERN_LOAD : PATTERN_PLAIN + variant;
    if (variant || !(loss->plain_reads || loss->plain_writes))
        return PATTERN_ATOMIC + variant;
    return loss->plain_reads ? PATTERN_LOCK : PATTERN_FLAG;
}

/* The part of a thread's `own` time that goes away. An access is not free on a line of its own. */
static double saved_time(const struct loss *loss, const struct costs_record *costs, double own) {
    double lost = 0, left = 0;
    for (enum kind kind = 0; kind < KIND_SHARED_ATOMIC && loss->whole.time > 0; kind++) {
        const struct pattern_cost *cost = &costs->patterns[pattern_of(loss, kind)];
        lost += loss->time[kind];
        left += loss->time[kind] *
                (cost->alone < cost->shared ? (double)cost->alone / (double)cost->shared : 1);
    }
    /* An atomic holds up the work around it, but a plain access may overlap with all of that or
     * with none. The estimate lies halfway. */
    double saved = lost - left + (loss->atomics ? 0 : MIN(left, MAX(own - lost, 0)) / 2);
    /* A truly shared atomic has been riding along on a line that its thread often had already. On
     * its own, it will fetch its line every time. */
    uint64_t riding = MAX(costs->patterns[PATTERN_ATOMIC].shared, 1);
    return saved -
           loss->time[KIND_SHARED_ATOMIC] * MAX((double)costs->handover / (double)riding - 1, 0);
}

struct gain gain_estimate(const struct finding *finding, const struct costs_record *costs,
                          const double *thread_times) {
    const struct cost *cost = &finding->cost;
    g_autoptr(GHashTable) losses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double cpu_time = cost->process_time;
    if (cost->time <= cost->estimated_time)
        return (struct gain){0};
    for (int kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
        EACH_POINTER (struct contention, contention, finding->contentions[kind])
            add_losses(losses, contention, cost->time / (cost->time - cost->estimated_time));
    }
    double gross = 0, saved = 0, involved = 0, least_left = 1;
    GHashTableIter iterator;
    gpointer thread, loss;
    g_hash_table_iter_init(&iterator, losses);
    while (g_hash_table_iter_next(&iterator, &thread, &loss)) {
        double own = thread_times[((const struct thread *)thread)->index];
        double own_saved = saved_time(loss, costs, own);
        saved += own_saved;
        own_saved = MIN(own_saved, 0.98 * own);
        involved += own;
        for (int kind = 0; kind < KIND_SHARED_ATOMIC; kind++)
            gross += ((struct loss *)loss)->time[kind];
        least_left = own > 0 ? MIN(least_left, 1 - own_saved / own) : least_left;
    }
    /* The thread that is worst hit is taken to set the pace of those that it shares with. Where a
     * few judged lines stand for many, which thread that seems to be is chance. */
    if (2 * cost->estimated_time > cost->time && involved > 0)
        least_left = MAX(1 - saved / involved, least_left);
    double middle = cpu_time / (cpu_time - involved * (1 - least_left));
    double low = MAX(middle / MARGIN, 1);
    return (struct gain){low, MIN(low * MARGIN * MARGIN, MAX(middle, 1) + 3 * gross / cpu_time)};
}
