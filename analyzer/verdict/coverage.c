#include "analyzer/verdict/coverage.h"

#include "analyzer/model/each.h"

/* Threads in the same code often work on different data. Where the samples look like false sharing,
 * the threads that were sampled near a line count as one more role. */
#define NEARBY_ROLE (UINT64_C(1) << ROLE_COUNT)

struct coverage_finder {
    const struct evidence *evidence;
    GHashTable *threads; /* by space: a GPtrArray of the sampled threads that can reach it */
    GHashTable *nearby;  /* by region: the set of threads sampled there at sites that split lines */
    bool *hides_stores;  /* by space: some of those may make a store that is not sampled */
    double shortest_period;
};

static void add_to_set(GHashTable *sets, gconstpointer key, gconstpointer member) {
    GHashTable *set = g_hash_table_lookup(sets, key);
    if (!set)
        g_hash_table_insert(sets, (gpointer)key, set = g_hash_table_new(NULL, NULL));
    g_hash_table_add(set, (gpointer)member);
}

static bool is_in_main_function(const struct thread *thread, uint64_t location) {
    return location - thread->function < thread->function_size;
}

static unsigned count_up(GHashTable *counts, uint64_t key) {
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, GSIZE_TO_POINTER(key))) + 1;
    g_hash_table_insert(counts, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(count));
    return count;
}

/* Less is what starting and ending threads takes. */
static double least_rival_time(const struct coverage_finder *finder) {
    return LEAST_FINDING_SAMPLES * finder->shortest_period;
}

static void find_hidden_stores(struct coverage_finder *finder) {
    const struct profile *profile = finder->evidence->profile;
    g_autoptr(GHashTable) samples = g_hash_table_new(NULL, NULL); /* by instruction */
    g_autoptr(GHashTable) stores = g_hash_table_new(NULL, NULL);  /* by function */
    g_autofree double *elsewhere = g_new0(double, profile->threads->len + 1);
    EACH_ELEMENT (struct event, event, profile->events) {
        const struct thread *thread = event->thread;
        if (!is_in_main_function(thread, event->location))
            elsewhere[thread->index] += event->weight;
        else if (event->weight && event->address && (event->flags & ACCESS_WRITE) &&
                 count_up(samples, event->instruction) == LEAST_SITE_SAMPLES)
            count_up(stores, thread->function);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, finder->threads);
    for (gpointer space, threads; g_hash_table_iter_next(&iterator, &space, &threads);) {
        double all = 0, hidden = 0;
        EACH_POINTER (struct thread, thread, (GPtrArray *)threads) {
            double time = finder->evidence->threads.times[thread->index];
            unsigned seen =
                GPOINTER_TO_UINT(g_hash_table_lookup(stores, GSIZE_TO_POINTER(thread->function)));
            all += time;
            hidden += thread->function_stores == seen + 1 ? elsewhere[thread->index] : time;
        }
        double mean = all / ((GPtrArray *)threads)->len;
        finder->hides_stores[GPOINTER_TO_UINT(space)] =
            hidden > MIN(MOST_HIDING_SHARE * all, MAX(mean / 2, least_rival_time(finder)));
    }
}

/* A process is known to have a shared mapping once it is sampled there or joins a round on it. */
struct coverage_finder *coverage_finder_new(const struct evidence *evidence) {
    const struct profile *profile = evidence->profile;
    struct coverage_finder *finder = g_new(struct coverage_finder, 1);
    *finder = (struct coverage_finder){
        evidence, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        g_new0(bool, profile->space_count + 1), G_MAXDOUBLE};
    EACH_POINTER (struct line, line, evidence->lines.all) {
        EACH_ELEMENT (struct touch, touch, line->touches) {
            if (touch->weight > 0 && touch->site->splits_lines)
                add_to_set(finder->nearby, region_key(line), touch->event->thread);
        }
    }
    g_autoptr(GHashTable) spaces =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    EACH_POINTER (struct process, process, profile->processes)
        add_to_set(spaces, process, GUINT_TO_POINTER(process->space));
    EACH_ELEMENT (struct watch, watch, profile->watches)
        add_to_set(spaces, watch->thread->process, GUINT_TO_POINTER(watch->line.space));
    EACH_ELEMENT (struct event, event, profile->events) {
        if (event->weight)
            finder->shortest_period = MIN(finder->shortest_period, event->weight);
        if (event->object && event->object->kind == OBJECT_SHARED)
            add_to_set(spaces, event->thread->process, GUINT_TO_POINTER(event->object->space));
    }
    EACH_POINTER (struct thread, thread, profile->threads) {
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, g_hash_table_lookup(spaces, thread->process));
        for (gpointer space; evidence->threads.times[thread->index] > 0 &&
                             g_hash_table_iter_next(&iterator, &space, NULL);) {
            GPtrArray *threads = g_hash_table_lookup(finder->threads, space);
            if (!threads)
                g_hash_table_insert(finder->threads, space, threads = g_ptr_array_new());
            g_ptr_array_add(threads, thread);
        }
    }
    find_hidden_stores(finder);
    return finder;
}

void coverage_finder_free(struct coverage_finder *finder) {
    g_hash_table_unref(finder->threads);
    g_hash_table_unref(finder->nearby);
    g_free(finder->hides_stores);
    g_free(finder);
}

static const struct thread *main_user(const struct line *line, const struct ownership *ownership) {
    const struct line_user *main = NULL;
    EACH_ELEMENT (struct line_user, user, ownership->users)
        main = !main || user->samples > main->samples ? user : main;
    return main ? main->thread : g_array_index(line->touches, struct touch, 0).event->thread;
}

/* The roles of the other threads that were at work while the line was in use, and did enough. */
static uint64_t rival_roles(const struct coverage_finder *finder, const struct line *line,
                            const struct thread *user) {
    const struct threads *threads = &finder->evidence->threads;
    const GPtrArray *others =
        g_hash_table_lookup(finder->threads, GUINT_TO_POINTER(line->place.space));
    uint64_t first = g_array_index(line->touches, struct touch, 0).event->time;
    uint64_t last = g_array_index(line->touches, struct touch, line->touches->len - 1).event->time;
    const struct thread_facts *own = &threads->facts[user->index];
    /* What a thread as busy as the user would use over the line's life, which may outlast it. */
    double full_time =
        threads->times[user->index] *
        MAX((double)(last - first) / MAX((double)(own->last_sample - own->first_sample),
                                         threads->times[user->index] + 1),
            1);
    double least_time = MAX(LEAST_RIVAL_TIME * full_time, least_rival_time(finder));
    double times[ROLE_COUNT] = {0};
    uint64_t roles = 0;
    for (guint i = 0; others && i < others->len; i++) {
        const struct thread *thread = others->pdata[i];
        const struct thread_facts *facts = &threads->facts[thread->index];
        if (thread == user || facts->first_sample > last || facts->last_sample < first)
            continue;
        times[facts->role] += threads->times[thread->index];
        if (times[facts->role] >= least_time)
            roles |= UINT64_C(1) << facts->role;
    }
    return roles;
}

static uint64_t exposure_of(const struct observed_thread *observed) {
    return observed->rate > 0     ? LEAST_EXPOSURE
           : observed->watch->ran ? observed->watch->ran
                                  : observed->watch->duration;
}

static bool user_stayed_away(const struct line *line, const struct observation *observation) {
    const struct touch *first = &g_array_index(line->touches, struct touch, 0);
    EACH_ELEMENT (struct observed_thread, observed, observation->threads) {
        if ((observed->thread == first->event->thread || line->shared) &&
            exposure_of(observed) >= LEAST_EXPOSURE)
            return true;
    }
    return false;
}

/* Hardware samples see stores too, so they cover a line if they are enough to know its threads. */
static double covered_by_samples(const struct line *line, GArray *observations) {
    bool written = false, known = observations->len;
    EACH_ELEMENT (struct touch, touch, line->touches)
        written |= touch->flags & ACCESS_WRITE;
    EACH_ELEMENT (struct observation, observation, observations) {
        bool any = false;
        EACH_ELEMENT (struct observed_thread, observed, observation->threads)
            any |= observed->words != 0;
        known &= any;
    }
    return !line->shared || !written || known;
}

struct coverage coverage_of(struct coverage_finder *finder, const struct line *line,
                            GArray *observations, const struct ownership *ownership) {
    if (finder->evidence->profile->measure != MEASURE_TIME)
        return (struct coverage){covered_by_samples(line, observations), false};
    if (!line->watches)
        return (struct coverage){0, false};
    const struct thread *user = main_user(line, ownership);
    uint64_t roles = rival_roles(finder, line, user), exposures[ROLE_COUNT + 1][MOST_WORDS] = {0};
    GHashTable *nearby = g_hash_table_lookup(finder->nearby, region_key(line));
    bool stayed_away = false;
    if (nearby && g_hash_table_contains(nearby, user) && g_hash_table_size(nearby) > 1)
        roles |= NEARBY_ROLE;
    EACH_ELEMENT (struct observation, observation, observations) {
        if (observation->kind != OBSERVED_BY_ROUND)
            continue;
        stayed_away |= !observation->uses->len && user_stayed_away(line, observation);
        EACH_ELEMENT (struct observed_thread, observed, observation->threads) {
            bool is_near = (roles & NEARBY_ROLE) && g_hash_table_contains(nearby, observed->thread);
            uint64_t plays =
                (finder->evidence->threads.facts[observed->thread->index].plays & roles) |
                (is_near ? NEARBY_ROLE : 0);
            for (; plays && line->hit && (observed->thread != user || line->shared);
                 plays &= plays - 1) {
                for (unsigned word = 0; word < MOST_WORDS; word++)
                    exposures[__builtin_ctzll(plays)][word] +=
                        observed->words >> word & 1 ? exposure_of(observed) : 0;
            }
        }
    }
    unsigned covered = 0, words = (unsigned)(line->size / WORD_SIZE);
    for (uint64_t left = roles; left; left &= left - 1) {
        for (unsigned word = 0; word < words; word++)
            covered += exposures[__builtin_ctzll(left)][word] >= LEAST_EXPOSURE;
    }
    return (struct coverage){
        roles ? covered / (double)(words * (unsigned)__builtin_popcountll(roles)) : line->hit,
        stayed_away && !line->hit};
}

bool coverage_needs_no_watching(const struct coverage_finder *finder, const struct line *line,
                                const struct touch *touch) {
    const struct object *object = touch->source->object;
    /* A process that is never sampled in a shared mapping is not known to have it. */
    if (line->shared || finder->hides_stores[line->place.space] ||
        (object && object->kind == OBJECT_SHARED))
        return false;
    /* If the site moves among many lines, another thread could be on this one by chance. */
    return 2 * line->touches->len >=
           site_usage_of(&finder->evidence->sites, touch->site, touch->event->thread)->samples;
}
