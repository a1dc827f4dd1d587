#include "agent/plan/round.h"

/* A line that is used only now and then shows its rates after this many. */
#define ENOUGH_HITS 12
/* Of a thread's CPU time. An execute breakpoint slows the code around it on some processors. */
#define LONGEST_PROBING (3 * MILLISECOND)
#define LONGEST_PATIENCE (20 * SECOND)

static void keep_in_order(struct round *round, struct overlap_hit hit) {
    if (round->hit_count == MOST_ROUND_HITS)
        return;
    struct overlap_hit *at = &round->hits[round->hit_count++];
    for (; at > round->hits && at[-1].time > hit.time; at--)
        at[0] = at[-1];
    *at = hit;
}

static void time_trap(struct watcher *watcher, const struct hit *hit) {
    uint64_t gap = hit->time - watcher->last.time;
    if (watcher->last.resume == hit->watched && !watcher->last_timed &&
        (!watcher->trap_time || gap < watcher->trap_time))
        watcher->trap_time = gap;
    watcher->last_timed = true;
}

bool round_note_hit(struct round *round, struct watcher *watcher, const struct hit *hit) {
    if (hit->kind == BREAK_ON_EXECUTION && hit->watched == watcher->resume) {
        time_trap(watcher, hit);
        return false;
    }
    watcher->first_ran = watcher->hits++ ? watcher->first_ran : hit->ran;
    watcher->repeats += hit->address == watcher->last.address;
    watcher->wrote |= hit->write;
    watcher->last = *hit;
    watcher->last_timed = false;
    byte_set bytes = 0;
    if (hit->kind == BREAK_ON_ACCESS) {
        uint64_t offset = MAX(hit->address, hit->watched) % round->line_size;
        bytes = bytes_from(offset, MIN(hit->size, WORD_SIZE - offset % WORD_SIZE));
        uint8_t *count = &watcher->word_hits[hit->watched % round->line_size / WORD_SIZE];
        /* After that the thread runs at full speed, and even its rare accesses come at once. */
        if (!watcher->spent) {
            bool is_busiest = true;
            for (unsigned word = 0; word < MOST_WORDS; word++)
                is_busiest &= *count >= watcher->word_hits[word];
            watcher->busy_resume = hit->resume;
            watcher->busy_instruction = hit->instruction;
            watcher->bytes |= bytes;
            watcher->busiest_bytes = is_busiest ? bytes : watcher->busiest_bytes;
            watcher->spent = ++*count >= round->hit_limit;
        }
    } else {
        watcher->spent |= watcher->hits >= round->hit_limit;
    }
    keep_in_order(round, (struct overlap_hit){.time = hit->time,
                                              .ran = hit->ran,
                                              .thread = (uint32_t)(watcher - round->watchers),
                                              .bytes = bytes,
                                              .write = hit->write,
                                              .cpu = hit->cpu,
                                              .waited = hit->waited});
    return true;
}

void watcher_note_waiting(struct watcher *watcher, uint64_t elapsed, uint64_t ran,
                          uint64_t queued) {
    watcher->queued = queued;
    watcher->blocked = elapsed - MIN(elapsed, ran + queued);
    watcher->short_of_cpus = (double)queued > SHORT_OF_CPUS * (double)ran;
}

word_set watcher_words(const struct round *round, const struct watcher *watcher) {
    word_set words = 0;
    for (unsigned i = 0; i < watcher->breakpoint_count; i++) {
        const struct breakpoint *breakpoint = &watcher->breakpoints[i];
        if (breakpoint->kind == BREAK_ON_ACCESS)
            words |= (word_set)(1U << (breakpoint->address - round->address) / WORD_SIZE);
    }
    return words;
}

static bool is_done(const struct round *round, const struct watcher *watcher) {
    if (watcher->spent || watcher->ended || !watcher->breakpoint_count)
        return true;
    if (watcher->asleep && !watcher->is_user)
        return true;
    if (round->kind == ROUND_OVERLAP)
        return false;
    if (round->kind == ROUND_ADDRESSES)
        return watcher->ran >= LONGEST_PROBING;
    /* A visitor that has shown itself once is worth waiting for. */
    if (round->kind == ROUND_SEARCH && (watcher->is_user || !watcher->hits))
        return watcher->is_user ? watcher->hits : watcher_was_exposed(watcher);
    return (watcher->is_user ? watcher->hits : watcher_was_exposed(watcher)) &&
           round->hit_count >= ENOUGH_HITS;
}

static bool is_overdue(const struct round *round, uint64_t now) {
    return now - round->start_time >= round->patience;
}

static bool lacks_cpu_time(const struct round *round, const struct watcher *watcher) {
    return !is_done(round, watcher) &&
           watcher->ran < (round->stride ? PREEMPTION_TIME : LEAST_EXPOSURE);
}

bool round_asks_if_asleep(const struct round *round, const struct watcher *watcher, uint64_t now) {
    return lacks_cpu_time(round, watcher) && (!round->polls || is_overdue(round, now));
}

bool round_is_over(struct round *round, uint64_t now) {
    bool done = true, queued = false;
    if (!round->start_time)
        return false;
    round->polls++;
    for (const struct watcher *watcher = round->watchers;
         watcher < round->watchers + round->watcher_count; watcher++) {
        done &= is_done(round, watcher);
        queued |= lacks_cpu_time(round, watcher) && !watcher->asleep;
    }
    if (is_overdue(round, now) && queued && round->kind <= ROUND_OVERLAP &&
        round->patience < LONGEST_PATIENCE)
        round->patience = 2 * (now - round->start_time);
    return done || is_overdue(round, now);
}

bool round_describe(const struct round *round, const struct watcher *watcher, uint64_t now,
                    struct watch_record *record) {
    word_set words = watcher_words(round, watcher);
    *record = (struct watch_record){
        .time = round->start_time,
        .duration = now - round->start_time,
        .round = round->number,
        .line = words ? round->address : 0,
        .words = words,
        .hit_limit = watcher->breakpoints[MAX(watcher->breakpoint_count, 1) - 1].limit,
        .ran = MAX(watcher->ran, 1),
        .trap_time = watcher->trap_time,
        .stride = round->stride,
        .ready = watcher->ready,
        .pinned_cpu = watcher->pinned_cpu,
        .queued = watcher->queued,
        .blocked = watcher->blocked,
        .short_of_cpus = watcher->short_of_cpus};
    if (round->kind == ROUND_SHORT_LIVED)
        return watcher == round->watchers;
    return round->kind <= ROUND_OVERLAP && watcher->breakpoint_count;
}
