#include "analyzer/verdict/ownership.h"

#include "analyzer/model/each.h"
#include "analyzer/verdict/locks.h"
#include "analyzer/verdict/relation.h"

struct counting {
    struct ownership *ownership;
    const struct threads *threads;
    GHashTable *users;         /* by thread: 1 more than its index */
    const struct locks *locks; /* NULL until they are known */
};

static struct line_access *find_access(const struct ownership *ownership, byte_set bytes,
                                       uint16_t flags) {
    EACH_ELEMENT (struct line_access, access, ownership->accesses) {
        if (first_byte(access->bytes) == first_byte(bytes) &&
            !((access->flags ^ flags) & ACCESS_WRITE))
            return access;
    }
    return NULL;
}

static void collect_accesses(struct ownership *ownership, GArray *observations) {
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct use, use, observation->uses) {
            if (!find_access(ownership, use->bytes, use->flags))
                g_array_append_vals(ownership->accesses,
                                    &(struct line_access){.bytes = use->bytes,
                                                          .site = use->site,
                                                          .flags = use->flags,
                                                          .rates = NEW_ARRAY(struct rates_seen)},
                                    1);
            struct line_access *access = find_access(ownership, use->bytes, use->flags);
            access->bytes |= use->bytes;
            access->flags |= use->flags;
            access->met |= use->met;
        }
    }
}

static struct line_user *find_user(const struct counting *counting, const struct thread *thread) {
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(counting->users, thread));
    return place ? &g_array_index(counting->ownership->users, struct line_user, place - 1) : NULL;
}

struct word_counts {
    unsigned all[MOST_WORDS], written[MOST_WORDS];
};

static void count_word(unsigned counts[MOST_WORDS], unsigned word, unsigned *main) {
    *main = ++counts[word] > counts[*main] ? word : *main;
}

static void collect_users(const struct counting *counting, const struct line *line) {
    GArray *users = counting->ownership->users;
    g_autoptr(GArray) counts = NEW_ARRAY(struct word_counts);
    EACH_ELEMENT (struct touch, touch, line->touches) {
        const struct event *event = touch->event;
        if (!touch_is_certain(touch))
            continue;
        if (!find_user(counting, event->thread)) {
            g_array_append_vals(users, &(struct line_user){.thread = event->thread}, 1);
            g_array_set_size(counts, users->len);
            g_hash_table_insert(counting->users, (gpointer)event->thread,
                                GUINT_TO_POINTER(users->len));
        }
        struct line_user *user = find_user(counting, event->thread);
        struct word_counts *own = &g_array_index(counts, struct word_counts,
                                                 user - &g_array_index(users, struct line_user, 0));
        unsigned word = first_byte(touch->bytes) / (unsigned)WORD_SIZE;
        count_word(own->all, word, &user->main_word);
        if (touch->flags & ACCESS_WRITE) {
            count_word(own->written, word, &user->main_written_word);
            counting->ownership->writers += !user->writes;
            user->writes = true;
        }
        if (touch->weight <= 0)
            continue;
        user->first_sample = user->samples++ ? user->first_sample : event->time;
        user->last_sample = event->time;
    }
}

/* Whether a thread's rate in an observation is all that it does to the line as a rival. */
static bool shows_rate(const struct counting *counting, const struct observed_thread *observed,
                       const struct use *use, double rate) {
    const struct line_user *user = find_user(counting, observed->thread);
    const struct watch *watch = observed->watch;
    if (!user || !(user->writes || conflicts_with_reads(use->flags)))
        return false;
    if (!watch)
        return true;
    bool exposed = rate > 0 || (watch->ran ? watch->ran : watch->duration) >= LEAST_EXPOSURE;
    unsigned word = conflicts_with_reads(use->flags) ? user->main_word : user->main_written_word;
    return rate >= use->rate || (exposed && (observed->words >> word & 1));
}

/* A rival that runs for less of the time takes the line less often. */
static void cast_vote(const struct counting *counting, const struct observation *observation,
                      const struct use *use, const struct thread *rival, struct relation relation) {
    struct line_access *access = find_access(counting->ownership, use->bytes, use->flags);
    const struct thread *thread = observed_thread(observation, use->thread)->thread;
    const double *times = counting->threads->times;
    enum sharing kind = relation.kind == SHARING_FALSE && counting->locks
                            ? locks_review(counting->locks, access, thread, rival)
                            : relation.kind;
    double duty = MIN((times[rival->index] + 1) / (times[thread->index] + 1), 1);
    access->votes[kind] +=
        use_prominence(observation, use) * duty * MIN(relation.rate / use->rate, 1);
    access->involved[kind] |= kind == relation.kind ? relation.bytes : access->bytes;
}

static bool has_guessed_rate(const struct observation *observation) {
    EACH_ELEMENT (struct observed_thread, observed, observation->threads) {
        if (observed->rate > 0 && observed->watch && observed->watch->hit_limit < LEAST_RATE_HITS)
            return true;
    }
    return false;
}

static void drop_guessed_rates(GArray *rates) {
    guint kept = 0;
    EACH_ELEMENT (struct rates_seen, seen, rates) {
        if (!seen->guessed)
            g_array_index(rates, struct rates_seen, kept++) = *seen;
    }
    if (kept)
        g_array_set_size(rates, kept);
}

static void count_use(const struct counting *counting, const struct observation *observation,
                      const struct use *use) {
    const struct use *next = (const struct use *)(void *)observation->uses->data;
    const struct use *end = next + observation->uses->len;
    double sum = 0;
    unsigned rivals = 0;
    for (unsigned thread = 0; thread < observation->threads->len; thread++) {
        const struct observed_thread *observed = observed_thread(observation, thread);
        const struct use *first = next;
        while (next < end && next->thread == thread)
            next++;
        if (thread == use->thread)
            continue;
        struct relation relation = relation_between(observation, use, first, next);
        if (relation.known)
            cast_vote(counting, observation, use, observed->thread, relation);
        if (shows_rate(counting, observed, use, relation.rate)) {
            sum += relation.rate;
            rivals++;
        }
    }
    if (rivals && !counting->locks)
        g_array_append_vals(
            find_access(counting->ownership, use->bytes, use->flags)->rates,
            &(struct rates_seen){observation->time, use->rate, sum / rivals,
                                 observed_thread(observation, use->thread)->surest_rate,
                                 sum > 0 && has_guessed_rate(observation)},
            1);
}

static void count_votes(const struct counting *counting, GArray *observations) {
    EACH_ELEMENT (struct line_access, access, counting->ownership->accesses) {
        memset(access->votes, 0, sizeof access->votes);
        memset(access->involved, 0, sizeof access->involved);
    }
    EACH_ELEMENT (struct observation, observation, observations) {
        EACH_ELEMENT (struct use, use, observation->uses) {
            if (observation->kind != OBSERVED_BY_OVERLAP_TEST && use->rate > 0)
                count_use(counting, observation, use);
        }
    }
}

/* A round is short, and can miss a partner's turn at the same bytes. */
static void settle_parts(struct line_access *access) {
    double all =
        access->votes[SHARING_NONE] + access->votes[SHARING_FALSE] + access->votes[SHARING_TRUE];
    for (int kind = 0; kind < SHARING_KINDS && all > 0; kind++)
        access->parts[kind] = access->votes[kind] / all;
    if (access->parts[SHARING_FALSE] >= LEAST_FALSE_PART)
        return;
    access->parts[access->parts[SHARING_TRUE] > 0 ? SHARING_TRUE : SHARING_NONE] +=
        access->parts[SHARING_FALSE];
    access->parts[SHARING_FALSE] = 0;
}

static void clear_access(gpointer access) {
    g_array_unref(((struct line_access *)access)->rates);
}

struct ownership *ownership_find(const struct line *line, GArray *observations,
                                 const struct threads *threads) {
    struct ownership *ownership = g_new0(struct ownership, 1);
    g_autoptr(GHashTable) users = g_hash_table_new(NULL, NULL);

    struct counting counting = {ownership, threads, users, NULL};
    ownership->accesses = NEW_ARRAY(struct line_access);
    ownership->users = NEW_ARRAY(struct line_user);
    ownership->timing = timing_observe(line, observations);
    g_array_set_clear_func(ownership->accesses, clear_access);
    collect_accesses(ownership, observations);
    collect_users(&counting, line);
    count_votes(&counting, observations);
    struct locks locks = locks_find(line, ownership);
    counting.locks = &locks;
    if (locks.bytes)
        count_votes(&counting, observations);
    locks_clear(&locks);
    EACH_ELEMENT (struct line_access, access, ownership->accesses) {
        settle_parts(access);
        drop_guessed_rates(access->rates);
    }
    EACH_ELEMENT (struct observation, observation, observations)
        ownership->watched |= observation->kind != OBSERVED_BY_SAMPLES;
    return ownership;
}

void ownership_free(struct ownership *ownership) {
    if (!ownership)
        return;
    g_array_unref(ownership->accesses);
    g_array_unref(ownership->users);
    g_free(ownership);
}

const struct line_access *ownership_access_for(const struct ownership *ownership,
                                               const struct touch *touch) {
    const struct line_access *own = find_access(ownership, touch->bytes, touch->flags),
                             *best = NULL;
    if (own && own->rates->len &&
        own->parts[SHARING_NONE] + own->parts[SHARING_FALSE] + own->parts[SHARING_TRUE] > 0)
        return own;
    EACH_ELEMENT (struct line_access, access, ownership->accesses) {
        if (access->site == touch->site && !((access->flags ^ touch->flags) & ACCESS_WRITE) &&
            access->rates->len > (best ? best->rates->len : 0))
            best = access;
    }
    return best ? best : own && own->rates->len ? own : NULL;
}

bool ownership_has_votes(const struct ownership *ownership, enum sharing kind) {
    EACH_ELEMENT (struct line_access, access, ownership->accesses) {
        if (access->parts[kind] > 0)
            return true;
    }
    return false;
}

/* Truly shared bytes are named in false sharing only if nothing else is the cause. */
byte_set ownership_involved(const struct ownership *ownership, enum sharing kind) {
    byte_set involved = 0, own_writes = 0;
    EACH_ELEMENT (struct line_access, access, ownership->accesses)
        own_writes |=
            access->parts[SHARING_FALSE] > 0 && (access->flags & ACCESS_WRITE) ? access->bytes : 0;
    EACH_ELEMENT (struct line_access, access, ownership->accesses) {
        byte_set others = access->involved[kind];
        if (access->parts[kind] > 0)
            involved |=
                access->bytes |
                (kind == SHARING_FALSE && (others & own_writes) ? others & own_writes : others);
    }
    return involved;
}
