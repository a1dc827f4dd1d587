#include "analyzer/evidence/threads.h"

#include "analyzer/model/each.h"
#include "common/sharing/thresholds.h"

#define MOST_STEPS 4096

/* The latest sample, and the latest that differs from that one in thread or CPU. */
struct latest {
    const struct event *events[2];
};

static uint64_t time_between(const struct event *a, const struct event *b) {
    return MAX(a->time, b->time) - MIN(a->time, b->time);
}

/* Returns whether another thread has a sample within `reach`, and notes this one. */
static bool meet(struct latest *latest, const struct event *event, uint64_t reach,
                 bool on_another_cpu) {
    bool met = false;
    for (int i = 0; i < 2 && latest->events[i]; i++) {
        const struct event *other = latest->events[i];
        met |= (on_another_cpu ? ran_apart(other, event) : other->thread != event->thread) &&
               time_between(event, other) <= reach &&
               other->thread->process->boot == event->thread->process->boot;
    }
    const struct event *last = latest->events[0];
    if (last && (on_another_cpu && event->cpu != NO_CPU ? last->cpu != event->cpu
                                                        : last->thread != event->thread))
        latest->events[1] = last;
    latest->events[0] = event;
    return met;
}

/* Whether each thread does next to all of its process's work, so that no other can slow it much. */
static bool *find_lone_workers(const struct profile *profile, const double *times) {
    g_autofree double *all = g_new0(double, profile->space_count + 1);
    EACH_POINTER (struct thread, thread, profile->threads)
        all[thread->process->space] += times[thread->index];
    bool *lone = g_new0(bool, profile->threads->len + 1);
    EACH_POINTER (struct thread, thread, profile->threads) {
        double own = times[thread->index];
        lone[thread->index] = all[thread->process->space] - own < MOST_IDLE_COMPANY * own;
    }
    return lone;
}

static void mark_company(const struct profile *profile, const bool *lone, bool backwards,
                         uint8_t *company) {
    const GArray *events = profile->events;
    struct latest concurrent = {0}, on_machine = {0};
    g_autofree struct latest *in_process = g_new0(struct latest, profile->space_count + 1);
    for (guint step = 0; step < events->len; step++) {
        guint index = backwards ? events->len - 1 - step : step;
        const struct event *event = &g_array_index(events, struct event, index);
        uint32_t space = event->thread->process->space;
        if (!event->weight)
            continue;
        uint64_t reach = event->origin == ORIGIN_CLOCK ? (uint64_t)COMPANY_PERIODS * event->weight
                                                       : COMPANY_TIME;
        if (meet(&concurrent, event, reach, true))
            company[index] |= COMPANY_CONCURRENT;
        if (meet(&on_machine, event, MAX(reach, COMPANY_TIME), false))
            company[index] |= COMPANY_ON_MACHINE;
        if (meet(&in_process[space], event, MAX(reach, COMPANY_TIME), false) &&
            !lone[event->thread->index])
            company[index] |= COMPANY_IN_PROCESS;
    }
}

struct role {
    const struct thread *thread; /* the first to have it */
    double time;
};

static gint busiest_first(gconstpointer a, gconstpointer b) {
    return COMPARE(((const struct role *)b)->time, ((const struct role *)a)->time);
}

/* A thread whose function is unknown has a role to itself. */
static gpointer role_key(const struct thread *thread) {
    return thread->function ? GSIZE_TO_POINTER(thread->function) : (gpointer)thread;
}

/* The least busy roles share the last number. */
static GArray *number_roles(const struct profile *profile, struct threads *threads) {
    GArray *roles = NEW_ARRAY(struct role);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    EACH_POINTER (struct thread, thread, profile->threads) {
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, role_key(thread)));
        if (!place) {
            place = g_array_append_vals(roles, &(struct role){thread, 0}, 1)->len;
            g_hash_table_insert(places, role_key(thread), GUINT_TO_POINTER(place));
        }
        g_array_index(roles, struct role, place - 1).time += threads->times[thread->index];
    }
    g_array_sort(roles, busiest_first);
    for (guint i = 0; i < roles->len; i++)
        g_hash_table_insert(places, role_key(g_array_index(roles, struct role, i).thread),
                            GUINT_TO_POINTER(MIN(i, ROLE_COUNT - 1)));
    EACH_POINTER (struct thread, thread, profile->threads) {
        struct thread_facts *facts = &threads->facts[thread->index];
        facts->role = GPOINTER_TO_UINT(g_hash_table_lookup(places, role_key(thread)));
        facts->plays = UINT64_C(1) << facts->role;
    }
    return g_array_set_size(roles, MIN(roles->len, ROLE_COUNT - 1));
}

/* In a flat profile, chance decides which function a thread is sampled in most. */
static void find_further_roles(const struct profile *profile, struct threads *threads,
                               const GArray *roles) {
    g_autofree float *times = g_new0(float, (size_t)profile->threads->len * roles->len + 1);
    EACH_ELEMENT (struct event, event, profile->events) {
        for (guint role = 0; event->weight && role < roles->len; role++) {
            const struct thread *model = g_array_index(roles, struct role, role).thread;
            if (event->location - model->function >= model->function_size)
                continue;
            float *time = &times[(size_t)event->thread->index * roles->len + role];
            *time += (float)event->weight;
            if (*time >= LEAST_ROLE_SHARE * threads->times[event->thread->index])
                threads->facts[event->thread->index].plays |= UINT64_C(1) << role;
            break;
        }
    }
}

struct threads threads_describe(const struct profile *profile) {
    struct threads threads = {.times = g_new0(double, profile->threads->len + 1),
                              .facts = g_new0(struct thread_facts, profile->threads->len + 1),
                              .company = g_new0(uint8_t, profile->events->len + 1),
                              .concurrent_by_input = g_new0(uint64_t, profile->inputs->len + 1)};
    EACH_ELEMENT (struct event, event, profile->events) {
        struct thread_facts *facts = &threads.facts[event->thread->index];
        if (!event->weight)
            continue;
        facts->first_sample =
            threads.times[event->thread->index] > 0 ? facts->first_sample : event->time;
        facts->last_sample = event->time;
        threads.times[event->thread->index] += event->weight;
    }
    g_autofree bool *lone = find_lone_workers(profile, threads.times);
    mark_company(profile, lone, false, threads.company);
    mark_company(profile, lone, true, threads.company);
    for (guint i = 0; i < profile->events->len; i++) {
        bool concurrent = threads.company[i] & COMPANY_CONCURRENT;
        threads.concurrent_samples += concurrent;
        threads.concurrent_by_input[g_array_index(profile->events, struct event, i)
                                        .thread->process->input] += concurrent;
    }
    g_autoptr(GArray) roles = number_roles(profile, &threads);
    find_further_roles(profile, &threads, roles);
    return threads;
}

void threads_clear(struct threads *threads) {
    g_free(threads->times);
    g_free(threads->facts);
    g_free(threads->company);
    g_free(threads->concurrent_by_input);
}

/* Adds to `any` the samples from other CPUs, whatever their marks. */
static unsigned count_within(const struct profile *profile, const struct event *sample,
                             struct wanted_threads wanted, uint64_t reach, unsigned *any) {
    const struct event *events = (const struct event *)(void *)profile->events->data;
    ptrdiff_t middle = sample - events;
    unsigned count = 0;
    for (ptrdiff_t direction = -1; direction <= 1; direction += 2) {
        for (ptrdiff_t at = middle + direction;
             at >= 0 && at < profile->events->len && ABS(at - middle) < MOST_STEPS &&
             count < wanted.enough && time_between(sample, &events[at]) <= reach;
             at += direction) {
            bool apart = events[at].weight && ran_apart(sample, &events[at]);
            *any += apart;
            count += apart && (wanted.marks[events[at].thread->index] & wanted.mark);
        }
    }
    return count;
}

unsigned threads_count_running(const struct profile *profile, const struct event *sample,
                               struct wanted_threads wanted) {
    /* A running thread has a sample in every period, unless some were dropped at random. So does a
     * busy CPU, but not regularly if it switches between threads. */
    uint64_t reach = (uint64_t)sample->weight * (profile->samples.halvings ? 15 : 3) / 5;
    unsigned any = 0, count = count_within(profile, sample, wanted, reach, &any);
    return any || !wanted.short_of_cpus ? count
                                        : count_within(profile, sample, wanted, 2 * reach, &any);
}
