/* Among many lines with few samples, some show threads on different bytes by chance. So each
 * address gets a log-likelihood ratio between "other threads seldom conflict here" and "the samples
 * fall anywhere in the line", from whether each sample conflicts with the one before it there. */
#include "analyzer/evidence/sampled_lines.h"

#include "analyzer/model/each.h"

#include <math.h>

#define KEY(number) GSIZE_TO_POINTER(number)

static bool has_only_samples(const struct line *line) {
    return !line->timed && !line->hit;
}

static bool is_guess(const struct touch *touch) {
    return touch->event->origin == ORIGIN_MEMORY && (touch->flags & ACCESS_IMPRECISE) &&
           byte_span(touch->bytes) <= WORD_SIZE;
}

/* An instruction's accesses have one size, so its least aligned address bounds them all. */
static void note_sizes(const struct line *line, GHashTable *sizes) {
    EACH_ELEMENT (struct touch, touch, line->touches) {
        if (!is_guess(touch))
            continue;
        gpointer instruction = KEY(touch->event->instruction);
        size_t size = GPOINTER_TO_SIZE(g_hash_table_lookup(sizes, instruction));
        if (!size || byte_span(touch->bytes) < size)
            g_hash_table_insert(sizes, instruction, KEY(byte_span(touch->bytes)));
    }
}

/* A guess ends where the next sampled address starts. But a thread that uses both may be using a
 * word and a part of it, as with a ticket lock. */
static void narrow_guesses(struct line *line, GHashTable *sizes) {
    uint64_t users[LONGEST_LINE] = {0}; /* threads that share a bit only add doubt */
    EACH_ELEMENT (struct touch, touch, line->touches)
        users[first_byte(touch->bytes)] |= UINT64_C(1) << touch->event->thread->index % 64;
    EACH_ELEMENT (struct touch, touch, line->touches) {
        if (!is_guess(touch))
            continue;
        size_t first = first_byte(touch->bytes), size = 1;
        size_t most = GPOINTER_TO_SIZE(g_hash_table_lookup(sizes, KEY(touch->event->instruction)));
        for (; size < most && (!users[first + size] || (users[first + size] & users[first]));
             size++)
            line->sizes_in_doubt |= users[first + size] != 0;
        touch->bytes = bytes_from(first, size);
    }
}

struct counts {
    unsigned all, writes;
};

static void count(struct counts *counts, const struct touch *touch) {
    counts->all++;
    counts->writes += (touch->flags & ACCESS_WRITE) != 0;
}

/* `users` has the counts of threads, by pointer, and of CPUs, by number. */
static struct counts *counts_of(GHashTable *users, gconstpointer user) {
    struct counts *counts = g_hash_table_lookup(users, user);
    if (!counts)
        g_hash_table_insert(users, (gpointer)user, counts = g_new0(struct counts, 1));
    return counts;
}

/* That another sample of the line, taken at random, conflicts with this one. */
static double chance_of_conflict(const struct touch *touch, struct counts total,
                                 GHashTable *users) {
    const struct counts *thread = counts_of(users, touch->event->thread),
                        *cpu = touch->event->cpu == NO_CPU
                                   ? thread
                                   : counts_of(users, KEY(touch->event->cpu));
    unsigned conflicts = touch->flags & ACCESS_WRITE
                             ? total.all - MAX(thread->all, cpu->all)
                             : total.writes - MAX(thread->writes, cpu->writes);
    return MIN((double)conflicts / (total.all - 1), MOST_CHANCE);
}

struct address {
    const struct touch *latest;
    unsigned samples;
    double evidence;
};

static void weigh_addresses(const struct line *line, struct address addresses[LONGEST_LINE]) {
    g_autoptr(GHashTable) users = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct counts total = {0};
    EACH_ELEMENT (struct touch, touch, line->touches) {
        count(&total, touch);
        count(counts_of(users, touch->event->thread), touch);
        count(counts_of(users, KEY(touch->event->cpu)), touch);
    }
    EACH_ELEMENT (struct touch, touch, line->touches) {
        struct address *address = &addresses[first_byte(touch->bytes)];
        const struct touch *before = address->latest;
        address->latest = touch;
        address->samples++;
        if (!before)
            continue;
        double chance = chance_of_conflict(before, total, users);
        bool conflicts = ran_apart(before->event, touch->event) &&
                         ((before->flags | touch->flags) & ACCESS_WRITE);
        address->evidence += log(conflicts ? SELDOM : (1 - SELDOM * chance) / (1 - chance));
    }
}

/* The evidence of all lines on one instruction at one offset. */
static double *pool_of(GHashTable *pools, const struct touch *touch) {
    gpointer key = KEY(hash_combine(touch->event->instruction, 0) + first_byte(touch->bytes));
    double *pool = g_hash_table_lookup(pools, key);
    if (!pool)
        g_hash_table_insert(pools, key, pool = g_new0(double, 1));
    return pool;
}

/* Returns the line's own best evidence, and adds to the number of `tests`. */
static double pool_evidence(const struct line *line, GHashTable *pools, double *tests) {
    struct address addresses[LONGEST_LINE] = {0};
    double best = 0;
    weigh_addresses(line, addresses);
    EACH_ELEMENT (struct touch, touch, line->touches) {
        const struct address *address = &addresses[first_byte(touch->bytes)];
        *pool_of(pools, touch) +=
            CLAMP(address->evidence, -MOST_POOLED, MOST_POOLED) / address->samples;
        *tests += address->latest == touch && address->evidence != 0;
        best = MAX(best, address->evidence);
    }
    return best;
}

static void rule_out_chance(const GPtrArray *tested) {
    g_autoptr(GHashTable) pools = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double *own = g_new(double, tested->len);
    double tests = 1;
    for (guint i = 0; i < tested->len; i++)
        own[i] = pool_evidence(tested->pdata[i], pools, &tests);
    double needed = log(tests / FALSE_ALARM_RATE);
    for (guint i = 0; i < tested->len; i++) {
        struct line *line = tested->pdata[i];
        line->may_be_chance = own[i] < needed;
        EACH_ELEMENT (struct touch, touch, line->touches)
            line->may_be_chance = line->may_be_chance && *pool_of(pools, touch) < needed;
    }
    g_free(own);
}

void sampled_lines_review(const struct lines *lines) {
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) tested = g_ptr_array_new();
    EACH_POINTER (struct line, line, lines->all) {
        if (has_only_samples(line))
            note_sizes(line, sizes);
    }
    EACH_POINTER (struct line, line, lines->all) {
        if (!has_only_samples(line) || !line->shared)
            continue;
        narrow_guesses(line, sizes);
        if (line->touches->len > LEAST_MEMORY_SAMPLES)
            g_ptr_array_add(tested, line);
    }
    rule_out_chance(tested);
}
