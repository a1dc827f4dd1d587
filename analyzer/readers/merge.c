#include "analyzer/readers/merge.h"

#include "analyzer/model/error.h"
#include "analyzer/readers/input.h"

#define PAUSE_BETWEEN_MACHINES (100 * MILLISECOND)

struct merger {
    struct profile *profile;
    struct sink sink;
    GHashTable *shifts; /* what is added to the times, by boot */
    uint64_t shift, latest;
    bool has_shift;
};

static void find_shift(struct merger *merger, uint64_t first_time) {
    gpointer boot = GSIZE_TO_POINTER(merger->profile->boot), known;
    if (g_hash_table_lookup_extended(merger->shifts, boot, NULL, &known))
        merger->shift = GPOINTER_TO_SIZE(known);
    else
        merger->shift = merger->latest ? merger->latest + PAUSE_BETWEEN_MACHINES - first_time : 0;
    g_hash_table_insert(merger->shifts, boot, GSIZE_TO_POINTER(merger->shift));
    merger->has_shift = true;
}

static void take_shifted(void *context, const struct event *event) {
    struct merger *merger = context;
    if (!merger->has_shift)
        find_shift(merger, event->time);
    struct event shifted = *event;
    shifted.time += merger->shift;
    merger->latest = MAX(merger->latest, shifted.time);
    merger->sink.take(merger->sink.context, &shifted);
}

static bool read_one(struct merger *merger, GError **error) {
    struct profile *profile = merger->profile;
    guint watch = profile->watches->len, thread = profile->threads->len,
          damage = profile->damage->len;
    merger->has_shift = false;
    /* An input that does not give its boot is a machine of its own. */
    profile->boot = profile->inputs->len;
    profile->wall_time = 0;
    if (!input_read(profile, (struct sink){take_shifted, merger, false}, error))
        return false;
    uint64_t shift = merger->has_shift ? merger->shift : 0;
    for (; watch < profile->watches->len; watch++)
        g_array_index(profile->watches, struct watch, watch).time += shift;
    for (; thread < profile->threads->len; thread++) {
        struct thread *moved = profile->threads->pdata[thread];
        moved->start_time += moved->start_time ? shift : 0;
        moved->end_time += moved->end_time ? shift : 0;
    }
    for (; damage < profile->damage->len; damage++) {
        g_autofree char *sentence = profile->damage->pdata[damage];
        profile->damage->pdata[damage] = g_strdup_printf("in %s, %s", profile->path, sentence);
    }
    return true;
}

bool merge_inputs(struct profile *profile, char **inputs, struct sink sink, GError **error) {
    g_autoptr(GHashTable) shifts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct merger merger = {.profile = profile, .sink = sink, .shifts = shifts};
    struct profile first = {0};
    for (; *inputs; inputs++) {
        g_autoptr(Profile) found = input_open(*inputs, error);
        if (!found)
            return false;
        char *real = realpath(found->path, NULL);
        if (!g_hash_table_add(seen, real ? real : g_strdup(found->path)))
            continue;
        profile->path = g_string_chunk_insert(profile->strings, found->path);
        profile->from_perf = false;
        g_ptr_array_add(profile->inputs, (gpointer)profile->path);
        if (!read_one(&merger, error))
            return false;
        if (!first.path)
            first = *profile;
        if (profile->from_perf != first.from_perf)
            return FAIL(error,
                        "%s and %s measure different things; merge only recordings, or only files "
                        "from perf",
                        first.path, profile->path);
    }
    profile->path = first.path;
    profile->boot = first.boot;
    profile->wall_time = first.wall_time;
    return true;
}
