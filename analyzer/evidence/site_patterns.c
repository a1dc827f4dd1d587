#include "analyzer/evidence/site_patterns.h"

#include "analyzer/evidence/round_hits.h"
#include "analyzer/model/each.h"
#include "analyzer/model/interval.h"

/* Samples are close within a half, a quarter and so on of a period. */
#define CLOSENESSES 5
#define MOST_STEPS 256

static bool is_clock_sample(const struct touch *touch) {
    return touch->event->origin == ORIGIN_CLOCK && touch->source == touch->event;
}

static void count_overlaps(const struct profile *profile, struct sites *sites) {
    const struct event *event = (const struct event *)(void *)profile->events->data;
    const struct event *end = event ? event + profile->events->len : NULL;
    g_autoptr(GArray) tests = NEW_ARRAY(struct watch);
    EACH_ELEMENT (struct watch, watch, profile->watches) {
        if (watch->stride && !watch->words)
            g_array_append_val(tests, *watch);
    }
    /* Few tests run at once, so only a damaged recording has its events gone through more often. */
    enum { MOST_PASSES = 64 };
    size_t steps = 0;
    for (guint at = 0; at < tests->len && steps / MOST_PASSES <= profile->events->len;) {
        struct round_hits round = round_hits_new(tests, &at);
        while (event < end && event->time < round.start)
            event++;
        for (const struct event *hit = event;
             hit < end && hit->time <= round.end && hit - event < MOST_ROUND_EVENTS;
             hit++, steps++) {
            if (hit->origin == ORIGIN_PROBE && hit->address)
                round_hits_add(&round, hit, NULL);
        }
        round_hits_find_overlaps(&round);
        for (guint i = 1; i < round.hits->len; i++) {
            const struct event *a = round_hit(&round, i - 1)->event,
                               *b = round_hit(&round, i)->event;
            struct site *first = site_of(sites, a->instruction, a->object),
                        *second = site_of(sites, b->instruction, b->object);
            bool overlap = round_hit(&round, i)->overlap && first->origin == second->origin;
            first->overlaps += overlap;
            second->overlaps += overlap && second != first;
        }
        round_hits_clear(&round);
    }
}

static bool usages_keep_apart(const struct site_usage *a, const struct site_usage *b) {
    return MIN(a->samples, b->samples) >= LEAST_SITE_SAMPLES && !(a->bytes & b->bytes);
}

bool touches_keep_apart(const struct sites *sites, const struct touch *a, const struct touch *b) {
    return usages_keep_apart(&a->site->usage, &b->site->usage) ||
           usages_keep_apart(site_usage_of(sites, a->site, a->event->thread),
                             site_usage_of(sites, b->site, b->event->thread));
}

struct tally {
    unsigned splits;
    unsigned samples, continued; /* those whose thread's previous sample was at it or its line */
    unsigned preemptions, interleavings; /* on one line, and with another thread there meanwhile */
    unsigned close[CLOSENESSES], met[CLOSENESSES];
};

static void count_splits(const struct sites *sites, const struct line *line, GHashTable *regions,
                         struct tally *tallies) {
    gpointer region = region_key(line);
    const struct touch *other = g_hash_table_lookup(regions, region), *latest = other;
    EACH_ELEMENT (struct touch, touch, line->touches) {
        if (!is_clock_sample(touch))
            continue;
        if (latest && latest->event->thread != touch->event->thread &&
            ((latest->flags | touch->flags) & ACCESS_WRITE) &&
            latest->site->origin == touch->site->origin &&
            touches_keep_apart(sites, latest, touch)) {
            tallies[latest->site->index].splits++;
            tallies[touch->site->index].splits += touch->site != latest->site;
        }
        latest = touch;
    }
    if (latest != other)
        g_hash_table_insert(regions, region, (gpointer)latest);
}

/* How many of the closenesses two samples meet. */
static unsigned closeness(const struct event *sample, const struct event *other) {
    uint64_t apart = MAX(sample->time, other->time) - MIN(sample->time, other->time);
    unsigned level = 0;
    while (level < CLOSENESSES && apart < sample->weight >> (level + 1))
        level++;
    return level;
}

static unsigned closeness_to_any(const GArray *events, const struct event *sample) {
    const struct event *first = (const struct event *)(void *)events->data;
    unsigned best = 0;
    for (ptrdiff_t direction = -1; direction <= 1; direction += 2) {
        for (ptrdiff_t step = 1, at;
             step < MOST_STEPS && (at = sample - first + step * direction) >= 0 &&
             at < events->len && closeness(sample, &first[at]) > best;
             step++)
            best = first[at].weight && ran_apart(sample, &first[at]) ? closeness(sample, &first[at])
                                                                     : best;
    }
    return best;
}

/* What is known of each clock sample, by the event's index. */
struct landing {
    const struct line *line;
    const struct site *site;
    /* Its thread has hardly left its CPU since its previous sample. Threads that sleep between
     * short turns have close samples too, although they never run together. */
    bool unbroken;
};

static struct landing *landing_of(const struct profile *profile, struct landing *landings,
                                  const struct touch *touch) {
    return &landings[touch->event - (const struct event *)(void *)profile->events->data];
}

static void find_unbroken(const struct profile *profile, struct landing *landings) {
    g_autofree uint64_t *previous = g_new0(uint64_t, profile->threads->len + 1);
    for (guint i = 0; i < profile->events->len; i++) {
        const struct event *event = &g_array_index(profile->events, struct event, i);
        if (event->origin != ORIGIN_CLOCK)
            continue;
        uint64_t *time = &previous[event->thread->index];
        landings[i].unbroken = (double)(event->time - *time) * LEAST_UNBROKEN <= event->weight;
        *time = event->time;
    }
}

static unsigned closeness_on_line(const struct profile *profile, struct landing *landings,
                                  const struct line *line, const struct touch *touch) {
    const struct touch *first = (const struct touch *)(void *)line->touches->data;
    unsigned best = 0;
    for (ptrdiff_t direction = -1; direction <= 1; direction += 2) {
        for (ptrdiff_t step = 1, at;
             step < MOST_STEPS && (at = touch - first + step * direction) >= 0 &&
             at < line->touches->len && closeness(touch->event, first[at].event) > best;
             step++) {
            const struct touch *other = &first[at], *later = direction > 0 ? other : touch;
            if (is_clock_sample(other) && touch_is_certain(other) &&
                ran_apart(touch->event, other->event) &&
                landing_of(profile, landings, later)->unbroken)
                best = closeness(touch->event, other->event);
        }
    }
    return best;
}

static void count_meetings(const struct profile *profile, const struct line *line,
                           struct landing *landings, struct tally *tallies) {
    EACH_ELEMENT (struct touch, touch, line->touches) {
        if (!is_clock_sample(touch) || !touch_is_certain(touch))
            continue;
        struct tally *tally = &tallies[touch->site->index];
        unsigned close = closeness_to_any(profile->events, touch->event);
        unsigned met = line->shared ? closeness_on_line(profile, landings, line, touch) : 0;
        for (unsigned level = 0; level < close; level++) {
            tally->close[level]++;
            tally->met[level] += level < met;
        }
        landing_of(profile, landings, touch)->line = line;
        landing_of(profile, landings, touch)->site = touch->site;
    }
}

/* This tells how much of their time threads spend at a site, while they are using it. */
static void count_continuations(const struct profile *profile, const struct landing *landings,
                                struct tally *tallies) {
    g_autoptr(GHashTable) latest_users = g_hash_table_new(NULL, NULL);
    g_autofree struct landing *previous = g_new0(struct landing, profile->threads->len + 1);
    for (guint i = 0; i < profile->events->len; i++) {
        const struct event *event = &g_array_index(profile->events, struct event, i);
        struct landing *before = &previous[event->thread->index], now = landings[i];
        if (event->origin != ORIGIN_CLOCK)
            continue;
        if (now.site) {
            tallies[now.site->index].samples++;
            tallies[now.site->index].continued +=
                before->site == now.site || before->line == now.line;
        }
        if (now.site && now.line->shared) {
            bool stayed = (event->flags & ACCESS_AFTER_PREEMPTION) && before->line == now.line;
            tallies[now.site->index].preemptions += stayed;
            tallies[now.site->index].interleavings +=
                stayed && g_hash_table_lookup(latest_users, now.line) != event->thread;
            g_hash_table_insert(latest_users, (gpointer)now.line, (gpointer)event->thread);
        }
        *before = now;
    }
}

static bool samples_meet(const struct tally *tally) {
    double presence = interval_of_share(tally->continued, tally->samples).low;
    for (unsigned level = 0; level < CLOSENESSES; level++) {
        /* Each meeting is counted by both of its samples. */
        if (presence * interval_of_share(tally->met[level] / 2.0, tally->close[level] / 2.0).low >
            LEAST_MEETING_SHARE)
            return true;
    }
    return false;
}

void site_patterns_find(const struct profile *profile, const struct lines *lines,
                        struct sites *sites) {
    count_overlaps(profile, sites);
    if (profile->measure != MEASURE_TIME)
        return;
    EACH_POINTER (struct line, line, lines->all) {
        EACH_ELEMENT (struct touch, touch, line->touches) {
            if (!is_clock_sample(touch))
                continue;
            struct site *site = sites->all->pdata[touch->site->index];
            struct site_usage *own = site_usage_of(sites, site, touch->event->thread);
            own->bytes |= touch->bytes;
            own->samples++;
            site->usage.bytes |= touch->bytes;
            site->usage.samples++;
        }
    }
    g_autofree struct tally *tallies = g_new0(struct tally, sites->all->len + 1);
    g_autofree struct landing *landings = g_new0(struct landing, profile->events->len + 1);
    g_autoptr(GHashTable) regions = g_hash_table_new(NULL, NULL);
    find_unbroken(profile, landings);
    EACH_POINTER (struct line, line, lines->all) {
        count_splits(sites, line, regions, tallies);
        count_meetings(profile, line, landings, tallies);
    }
    count_continuations(profile, landings, tallies);
    EACH_POINTER (struct site, site, sites->all) {
        site->splits_lines = tallies[site->index].splits >= LEAST_SPLITS;
        const struct tally *tally = &tallies[site->index];
        site->samples_interleave = tally->interleavings >= 2 * LEAST_OVERLAPS &&
                                   tally->interleavings * 2 >= tally->preemptions;
        site->samples_meet = samples_meet(tally);
    }
}
