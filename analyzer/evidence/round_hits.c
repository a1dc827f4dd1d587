#include "analyzer/evidence/round_hits.h"

#include "analyzer/model/each.h"

struct round_hits round_hits_new(const GArray *watches, guint *at) {
    const struct watch *first = &g_array_index(watches, struct watch, *at);
    struct round_hits round = {first, 0, first->time, first->time, NEW_ARRAY(struct round_hit)};
    /* Processes start and end their parts of a round by themselves. */
    for (const struct watch *part = first; *at < watches->len && part->round == first->round &&
                                           round.thread_count < MOST_ROUND_THREADS;
         part++, ++*at, round.thread_count++)
        round.end = MAX(round.end, part->time + part->duration);
    return round;
}

void round_hits_clear(struct round_hits *round) {
    g_array_unref(round->hits);
}

void round_hits_add(struct round_hits *round, const struct event *event,
                    const struct touch *touch) {
    for (unsigned i = 0; i < round->thread_count && round->hits->len < MOST_ROUND_HITS; i++) {
        const struct watch *watch = &round->watches[i];
        if (watch->thread == event->thread && event->time - watch->time <= watch->duration) {
            g_array_append_vals(
                round->hits, &(struct round_hit){.event = event, .touch = touch, .thread = i}, 1);
            return;
        }
    }
}

double round_hits_trap_time(const struct round_hits *round, unsigned thread, double slowest) {
    const struct watch *watch = &round->watches[thread];
    double time = watch->trap_time ? watch->trap_time
                                   : slowest * (double)watch->thread->process->status.trap_time;
    const struct event *previous = NULL;
    EACH_ELEMENT (struct round_hit, hit, round->hits) {
        if (hit->thread != thread)
            continue;
        /* One access can trip several watchpoints in one trap. */
        if (previous && !watch->trap_time && previous->word == hit->event->word)
            time = MIN(time, (double)(hit->event->time - previous->time) / MAX(watch->stride, 1));
        previous = hit->event;
    }
    return time;
}

void round_hits_find_overlaps(struct round_hits *round) {
    g_autofree struct overlap_thread *threads = g_new(struct overlap_thread, round->thread_count);
    g_autofree struct overlap_hit *hits = g_new(struct overlap_hit, round->hits->len + 1);
    for (unsigned i = 0; i < round->thread_count; i++)
        threads[i] = (struct overlap_thread){.trap_time = round_hits_trap_time(round, i, 1),
                                             .stride = round->watches[i].stride,
                                             .pinned_cpu = round->watches[i].pinned_cpu,
                                             .ready = round->watches[i].ready};
    for (guint i = 0; i < round->hits->len; i++) {
        const struct round_hit *hit = round_hit(round, i);
        hits[i] =
            (struct overlap_hit){.time = hit->event->time,
                                 .ran = hit->event->ran,
                                 .thread = hit->thread,
                                 .bytes = hit->touch ? hit->touch->bytes : 0,
                                 .write = hit->touch && conflicts_with_reads(hit->touch->flags),
                                 .cpu = hit->event->cpu,
                                 .waited = hit->event->waited};
    }
    overlap_find(hits, round->hits->len, threads);
    for (guint i = 0; i < round->hits->len; i++) {
        round_hit(round, i)->overlap = hits[i].overlap;
        round_hit(round, i)->apart = hits[i].apart;
    }
}
