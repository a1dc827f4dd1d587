#include "analyzer/findings/matrix.h"

#include "analyzer/model/each.h"

#define MOST_THREADS 512

/* What one thread did to some lines. */
struct party {
    const struct thread *thread;
    byte_set bytes, written_bytes;
    uint64_t first, last; /* the times between which it was seen */
    double time;
};

static GArray *parties_of(gpointer const *contentions, guint count) {
    GArray *parties = NEW_ARRAY(struct party);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < count; i++) {
        const struct contention *contention = contentions[i];
        EACH_ELEMENT (struct charge, charge, contention->charges) {
            const struct touch *touch = charge->touch;
            const struct thread *thread = touch->event->thread;
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, thread));
            if (!place) {
                g_array_append_vals(parties, &(struct party){thread, .first = UINT64_MAX}, 1);
                g_hash_table_insert(places, (gpointer)thread,
                                    GUINT_TO_POINTER(place = parties->len));
            }
            struct party *party = &g_array_index(parties, struct party, place - 1);
            party->bytes |= touch->bytes;
            party->written_bytes |= touch->flags & ACCESS_WRITE ? touch->bytes : 0;
            party->first = MIN(party->first, touch->event->time);
            party->last = MAX(party->last, touch->event->time);
            party->time += charge->time;
        }
    }
    return parties;
}

static bool disturbs(const struct party *writer, const struct party *other, enum sharing kind) {
    if (kind == SHARING_TRUE)
        return (writer->written_bytes & other->bytes) != 0;
    return writer->written_bytes &&
           ((writer->written_bytes & ~other->bytes) || (other->bytes & ~writer->written_bytes));
}

/* Samples are sparse, so a thread may have no rival that meets every test. Then the next best are
 * taken. */
static int suspicion(const struct party *loser, const struct party *rival, enum sharing kind) {
    if (loser == rival)
        return 0;
    bool conflict = disturbs(loser, rival, kind) || disturbs(rival, loser, kind);
    bool together = loser->first <= rival->last && rival->first <= loser->last;
    return 1 + 2 * conflict + together;
}

static unsigned row_of(const struct matrix *matrix, GHashTable *rows, const struct party *party) {
    unsigned place = GPOINTER_TO_UINT(g_hash_table_lookup(rows, party->thread));
    return (place ? place : matrix->size) - 1;
}

static void divide(struct matrix *matrix, GHashTable *rows, const GArray *parties,
                   const struct party *loser, enum sharing kind) {
    int highest = 1;
    unsigned count = 0;
    EACH_ELEMENT (struct party, rival, parties) {
        int level = suspicion(loser, rival, kind);
        count = level > highest ? 1 : count + (level == highest);
        highest = MAX(highest, level);
    }
    double *row = &matrix->times[(size_t)row_of(matrix, rows, loser) * matrix->size];
    EACH_ELEMENT (struct party, rival, parties) {
        if (suspicion(loser, rival, kind) == highest)
            row[row_of(matrix, rows, rival)] += loser->time / count;
    }
}

static gint costliest_first(gconstpointer a, gconstpointer b) {
    return COMPARE(((const struct party *)b)->time, ((const struct party *)a)->time);
}

static gint oldest_first(gconstpointer a, gconstpointer b) {
    return COMPARE(((const struct party *)a)->thread->index,
                   ((const struct party *)b)->thread->index);
}

struct matrix *matrix_new(struct namer *namer, const GPtrArray *contentions) {
    g_autoptr(GArray) listed = parties_of(contentions->pdata, contentions->len);
    struct matrix *matrix = g_new0(struct matrix, 1);
    matrix->others = listed->len - MIN(listed->len, MOST_THREADS);
    g_array_sort(listed, costliest_first);
    g_array_set_size(listed, listed->len - matrix->others);
    g_array_sort(listed, oldest_first);
    matrix->size = listed->len + (matrix->others > 0);
    matrix->times = g_new0(double, (size_t)matrix->size * matrix->size);
    matrix->threads = NEW_ARRAY(struct named_thread);
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    EACH_ELEMENT (struct party, party, listed) {
        struct named_thread named = {party->thread, name_thread(namer, party->thread)};
        g_array_append_val(matrix->threads, named);
        g_hash_table_insert(rows, (gpointer)party->thread, GUINT_TO_POINTER(matrix->threads->len));
    }
    for (guint i = 0; i < contentions->len; i++) {
        const struct contention *contention = contentions->pdata[i];
        g_autoptr(GArray) parties = parties_of(&contentions->pdata[i], 1);
        EACH_ELEMENT (struct party, loser, parties) {
            if (loser->time > 0)
                divide(matrix, rows, parties, loser, contention->kind);
        }
    }
    return matrix;
}

void matrix_free(struct matrix *matrix) {
    g_array_unref(matrix->threads);
    g_free(matrix->times);
    g_free(matrix);
}
