#include "analyzer/verdict/contention.h"

#include "analyzer/evidence/observe.h"
#include "analyzer/model/each.h"
#include "analyzer/verdict/judge.h"

/* The most that fetching a line from another core is taken to cost, in seconds. */
#define TRANSFER_TIME 200e-9

/* A line that is used less often than this has too few samples to show its share of the time. */
#define BUSY_RATE 50000
#define NEAREST_VERDICTS 4

/* Beside this much more true sharing, the line would move anyway. */
#define OVERSHADOWED 4

struct verdict {
    uint64_t time;
    const struct use *use;
};

/* Who does something in the line, and the verdicts on that, in order of time. */
struct actor {
    byte_set detail;             /* the bytes, or without a thread the instruction */
    const struct thread *thread; /* NULL for any thread */
    GArray *verdicts;
    double time;
    guint passed;
    bool writes;

    bool involved[SHARING_KINDS];
};

static guint hash_actor(gconstpointer key) {
    const struct actor *actor = key;
    return (guint)hash_combine((uintptr_t)actor->thread + actor->writes, hash_bytes(actor->detail));
}

static gboolean same_actor(gconstpointer first, gconstpointer second) {
    const struct actor *a = first, *b = second;
    return a->thread == b->thread && a->detail == b->detail && a->writes == b->writes;
}

static void actor_free(gpointer data) {
    g_array_unref(((struct actor *)data)->verdicts);
    g_free(data);
}

static struct actor *actor_of(GHashTable *actors, const struct thread *thread, byte_set detail,
                              uint16_t flags) {
    struct actor key = {.thread = thread, .detail = detail, .writes = flags & ACCESS_WRITE};
    struct actor *actor = g_hash_table_lookup(actors, &key);
    if (!actor) {
        key.verdicts = NEW_ARRAY(struct verdict);
        actor = g_memdup2(&key, sizeof key);
        g_hash_table_add(actors, actor);
    }
    return actor;
}

static void add_verdict(struct actor *actor, uint64_t time, const struct use *use) {
    struct verdict verdict = {time, use};
    g_array_append_val(actor->verdicts, verdict);
    for (int kind = 0; kind < SHARING_KINDS; kind++)
        actor->involved[kind] |= use->involved[kind];
}

/* A quiet round shows something only if it watched another thread on words that have been part of
 * the sharing, other than those which this use has to itself. */
static bool is_telling(const struct observation *observation, const struct use *use,
                       const word_set involved_words[SHARING_KINDS]) {
    word_set wanted =
        involved_words[SHARING_TRUE] | (involved_words[SHARING_FALSE] & ~words_in(use->bytes));
    EACH_ELEMENT (struct observed_thread, other, observation->threads) {
        if (!use->blind && other != thread_of_use(observation, use) &&
            (other->words & (wanted ? wanted : words_in(use->bytes))))
            return true;
    }
    return use->verdict != SHARING_NONE || !observation->watched;
}

static void collect_verdicts(GArray *observations, GHashTable *actors,
                             unsigned contended[SHARING_KINDS]) {
    word_set involved_words[SHARING_KINDS] = {0};
    EACH_ELEMENT (struct observation, observation, observations) {
        for (int kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
            word_set words = 0;
            EACH_ELEMENT (struct use, use, observation->uses)
                words |= use->involved[kind] ? words_in(use->bytes) : 0;
            involved_words[kind] |= words;
            contended[kind] += words ? observation->sightings : 0;
        }
    }
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct use, use, observation->uses) {
            if (!is_telling(observation, use, involved_words))
                continue;
            add_verdict(
                actor_of(actors, thread_of_use(observation, use)->thread, use->bytes, use->flags),
                observation->time, use);
            add_verdict(actor_of(actors, NULL, use->instruction, use->flags), observation->time,
                        use);
        }
    }
}

/* How much of a use's time the transfers can account for. A hot instruction that another thread
 * disturbs now and then is mostly just hot. */
static double contended_part(const struct use *use, double time_share) {
    double part = use->rate >= BUSY_RATE ? use->transfer_rate * TRANSFER_TIME / time_share
                                         : use->transfer_rate * TRANSFER_WEIGHT / use->rate;
    return MIN(part, 1);
}

/* A slow trap or a preemption makes a round's rate look low, and never high. So a round that falls
 * short where at least half of them account for everything is taken to be disturbed. */
static double sum_of_parts(const double *parts, unsigned count) {
    double sum = 0;
    unsigned whole = 0;
    for (unsigned i = 0; i < count; i++) {
        sum += parts[i];
        whole += parts[i] >= 1;
    }
    return whole * 2 >= count ? count : sum;
}

static void average_verdicts(struct actor *actor, uint64_t time, double time_share,
                             double parts[SHARING_KINDS]) {
    const struct verdict *verdicts = (const struct verdict *)(void *)actor->verdicts->data;
    guint total = actor->verdicts->len, count = MIN(total, NEAREST_VERDICTS);
    while (actor->passed < total && verdicts[actor->passed].time < time)
        actor->passed++;
    guint first = MIN(actor->passed - MIN(actor->passed, count / 2), total - count);
    double rounds[SHARING_KINDS][NEAREST_VERDICTS] = {0};
    unsigned counts[SHARING_KINDS] = {0};
    for (guint i = first; i < first + count; i++) {
        const struct use *use = verdicts[i].use;
        rounds[use->verdict][counts[use->verdict]++] = contended_part(use, time_share);
    }
    for (int kind = SHARING_FALSE; kind < SHARING_KINDS; kind++)
        parts[kind] = sum_of_parts(rounds[kind], counts[kind]) / MAX(count, 1);
}

static void charge_touch(const struct touch *touch, GHashTable *actors, GHashTable *confirmed,
                         const double *thread_times, struct contention contentions[SHARING_KINDS]) {
    const struct event *event = touch->event;
    if ((touch->flags & ACCESS_CANDIDATE) &&
        !g_hash_table_contains(confirmed, GSIZE_TO_POINTER(event->instruction)))
        return;
    struct actor *own = actor_of(actors, event->thread, touch->bytes, touch->flags);
    /* A thread that no round took in is judged by the others that run the same instruction. */
    struct actor *actor =
        own->verdicts->len ? own : actor_of(actors, NULL, event->instruction, touch->flags);
    double parts[SHARING_KINDS] = {0};
    if (touch->weight > 0 && touch->accompanied)
        average_verdicts(actor, event->time, own->time / thread_times[event->thread->index], parts);
    for (int kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
        struct charge charge = {touch, parts[kind] * touch->weight};
        contentions[kind].time += charge.time;
        if (own->involved[kind] || charge.time > 0)
            g_array_append_val(contentions[kind].charges, charge);
    }
}

static bool all_are_known(GArray *observations) {
    EACH_ELEMENT (struct observation, observation, observations) {
        unsigned known = 0;
        EACH_ELEMENT (struct observed_thread, thread, observation->threads)
            known += thread->words != 0;
        if (!known)
            return false;
    }
    return observations->len;
}

static bool any_ran_together(GArray *observations) {
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct observed_thread, thread, observation->threads) {
            if (thread->together)
                return true;
        }
    }
    return false;
}

void contention_clear(gpointer contention) {
    g_array_unref(((struct contention *)contention)->charges);
}

static bool measure_by(GArray *observations, const struct line *line, const double *thread_times,
                       GArray *contentions) {
    g_autoptr(GHashTable) actors = g_hash_table_new_full(hash_actor, same_actor, actor_free, NULL);
    g_autoptr(GHashTable) confirmed = g_hash_table_new(NULL, NULL);
    unsigned contended[SHARING_KINDS] = {0};
    judge(line, observations);
    collect_verdicts(observations, actors, contended);
    bool watched = observations->len && g_array_index(observations, struct observation, 0).watched;
    bool in_doubt = line->sizes_in_doubt && any_ran_together(observations);
    if (line->may_be_chance && contended[SHARING_FALSE]) {
        contended[SHARING_FALSE] = 0;
        in_doubt |= !contended[SHARING_TRUE];
    }
    if (!contended[SHARING_FALSE] && !contended[SHARING_TRUE])
        return line->hit || (!line->timed && !in_doubt && all_are_known(observations));

    EACH_ELEMENT (struct touch, touch, line->touches) {
        actor_of(actors, touch->event->thread, touch->bytes, touch->flags)->time += touch->weight;
        if (is_hit(touch->event) || touch->event->origin == ORIGIN_MEMORY)
            g_hash_table_add(confirmed, GSIZE_TO_POINTER(touch->event->instruction));
    }
    struct contention found[SHARING_KINDS];
    for (enum sharing kind = SHARING_FALSE; kind < SHARING_KINDS; kind++)
        found[kind] =
            (struct contention){line, kind, 0, watched, contended[kind], NEW_ARRAY(struct charge)};
    EACH_ELEMENT (struct touch, touch, line->touches)
        charge_touch(touch, actors, confirmed, thread_times, found);

    if (found[SHARING_FALSE].time * OVERSHADOWED < found[SHARING_TRUE].time)
        contended[SHARING_FALSE] = 0;
    for (int kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
        if (contended[kind] && found[kind].time > 0)
            g_array_append_val(contentions, found[kind]);
        else
            contention_clear(&found[kind]);
    }
    return !in_doubt;
}

static bool any_is_blind(GArray *observations) {
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct use, use, observation->uses) {
            if (use->blind)
                return true;
        }
    }
    return false;
}

bool contention_measure(const struct line *line, const double *thread_times, GArray *contentions) {
    g_autoptr(GArray) observations = observe_line(line);
    guint count = contentions->len;
    bool settled = measure_by(observations, line, thread_times, contentions);
    bool is_thin = any_is_blind(observations);
    for (guint i = count; i < contentions->len; i++)
        is_thin &= g_array_index(contentions, struct contention, i).sightings <= 1;
    if (!is_thin)
        return settled;
    /* With far more threads than CPUs, nearly every round can miss the ones that are running. */
    guint thin = contentions->len - count;
    observe_clock_samples(line, g_array_set_size(observations, 0));
    measure_by(observations, line, thread_times, contentions);
    if (contentions->len > count + thin)
        g_array_remove_range(contentions, count, thin);
    return settled;
}
