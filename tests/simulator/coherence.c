#include "tests/simulator/coherence.h"

#include <math.h>

/* Several readers can be served at once, so each holds up the queue for less than a transfer. */
#define READ_SERVICE 0.25
#define MOST_PASSES 40
#define TOLERANCE 0.01

struct traffic {
    double accesses, writes; /* in a nanosecond */
    double waiting;          /* the mean length of the queue */
};

static const struct loop *loop_of(const struct coherence *coherence, const struct runner *runner) {
    return &coherence->program->threads[runner->thread].loops[runner->loop];
}

static void start_pace(struct pace *pace, const struct loop *loop, GHashTable *indexes) {
    pace->period = loop->work;
    for (unsigned i = 0; i < loop->access_count; i++) {
        gpointer line = GSIZE_TO_POINTER(loop->accesses[i].address / LINE_SIZE);
        if (!g_hash_table_contains(indexes, line))
            g_hash_table_insert(indexes, line, GUINT_TO_POINTER(g_hash_table_size(indexes)));
        pace->lines[i] = GPOINTER_TO_UINT(g_hash_table_lookup(indexes, line));
        pace->times[i] = loop->accesses[i].time;
        pace->period += pace->times[i];
    }
}

struct coherence *coherence_new(const struct program *program, double transfer_time) {
    struct coherence *coherence = g_new(struct coherence, 1);
    *coherence = (struct coherence){
        program, transfer_time, g_malloc0_n(program->thread_count, sizeof *coherence->paces), NULL};
    g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
    for (unsigned thread = 0; thread < program->thread_count; thread++) {
        for (unsigned kind = 0; kind < LOOP_KINDS; kind++)
            start_pace(&coherence->paces[thread][kind], &program->threads[thread].loops[kind],
                       indexes);
    }
    coherence->traffic = g_new0(struct traffic, g_hash_table_size(indexes) + 1);
    return coherence;
}

void coherence_free(struct coherence *coherence) {
    if (!coherence)
        return;
    g_free(coherence->paces);
    g_free(coherence->traffic);
    g_free(coherence);
}

static void add_traffic(struct traffic *traffic, const struct loop *loop, const struct pace *pace,
                        unsigned access, double presence) {
    bool write = loop->accesses[access].flags & ACCESS_WRITE;
    double rate = presence / pace->period;
    traffic->accesses += rate;
    traffic->writes += write ? rate : 0;
    traffic->waiting += rate * pace->waits[access] * (write ? 1 : READ_SERVICE);
}

static double wait_for_line(const struct coherence *coherence, const struct runner *runner,
                            const struct pace *pace, unsigned access) {
    const struct loop *loop = loop_of(coherence, runner);
    const struct traffic *all = &coherence->traffic[pace->lines[access]];
    struct traffic own = {0};
    for (unsigned i = 0; i < loop->access_count; i++) {
        if (pace->lines[i] == pace->lines[access])
            add_traffic(&own, loop, pace, i, runner->presence);
    }
    double rivals = loop->accesses[access].flags & ACCESS_WRITE ? all->accesses - own.accesses
                                                                : all->writes - own.writes;
    if (rivals <= 0)
        return 0;
    double miss_ratio = rivals / (rivals + own.accesses / runner->presence);
    double ahead = MAX(all->waiting - own.waiting, 0) / loop->accesses[access].elements;
    return miss_ratio * coherence->transfer_time * (1 + ahead);
}

/* Returns by what part the period has changed. */
static double update_pace(struct coherence *coherence, const struct runner *runner) {
    const struct loop *loop = loop_of(coherence, runner);
    struct pace *pace = &coherence->paces[runner->thread][runner->loop], before = *pace;
    pace->period = loop->work;
    for (unsigned i = 0; i < loop->access_count; i++) {
        double hidden = operation_is_store(loop->accesses[i].operation) ? loop->work : 0;
        pace->waits[i] = wait_for_line(coherence, runner, &before, i);
        pace->times[i] = loop->accesses[i].time + MAX(pace->waits[i] - hidden, 0);
        pace->period += pace->times[i];
    }
    return fabs(pace->period / before.period - 1);
}

static void total_traffic(struct coherence *coherence, const struct runner *runners,
                          unsigned count) {
    for (const struct runner *runner = runners; runner < runners + count; runner++) {
        const struct pace *pace = &coherence->paces[runner->thread][runner->loop];
        for (unsigned i = 0; i < loop_of(coherence, runner)->access_count; i++)
            coherence->traffic[pace->lines[i]] = (struct traffic){0};
    }
    for (const struct runner *runner = runners; runner < runners + count; runner++) {
        const struct pace *pace = &coherence->paces[runner->thread][runner->loop];
        const struct loop *loop = loop_of(coherence, runner);
        for (unsigned i = 0; i < loop->access_count; i++)
            add_traffic(&coherence->traffic[pace->lines[i]], loop, pace, i, runner->presence);
    }
}

void coherence_solve(struct coherence *coherence, const struct runner *runners, unsigned count) {
    double change = 1;
    for (unsigned pass = 0; pass < MOST_PASSES && change > TOLERANCE; pass++) {
        total_traffic(coherence, runners, count);
        change = 0;
        for (unsigned i = 0; i < count; i++)
            change = fmax(change, update_pace(coherence, &runners[i]));
    }
}

double coherence_cost_on_enough_cpus(const struct program *actual, const struct program *padded,
                                     double transfer_time) {
    unsigned count = actual->thread_count;
    struct runner *runners = g_new(struct runner, count);
    for (unsigned i = 0; i < count; i++) {
        const struct program_thread *thread = &actual->threads[i];
        double presence = thread->sleep > 0 ? thread->burst / (thread->burst + thread->sleep) : 1;
        runners[i] = (struct runner){i, LOOP_MAIN, presence};
    }
    struct coherence *with = coherence_new(actual, transfer_time),
                     *without = coherence_new(padded, transfer_time);
    coherence_solve(with, runners, count);
    coherence_solve(without, runners, count);
    double saved = 0, time = 0;
    for (unsigned i = 0; i < count; i++) {
        saved += runners[i].presence * coherence_saving(with, without, i, LOOP_MAIN);
        time += runners[i].presence;
    }
    coherence_free(with);
    coherence_free(without);
    g_free(runners);
    return saved / time * (actual->phase_end - actual->phase_start);
}
