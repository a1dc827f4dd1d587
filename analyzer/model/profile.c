#include "analyzer/model/profile.h"

#include "analyzer/model/each.h"
#include "common/system/files.h"

static guint hash_stack(gconstpointer key) {
    const struct stack *stack = key;
    uint64_t hash = 0;
    for (unsigned i = 0; i < stack->depth; i++)
        hash = hash_combine(hash, stack->frames[i]);
    return (guint)hash;
}

static gboolean same_stack(gconstpointer first, gconstpointer second) {
    const struct stack *a = first, *b = second;
    return a->depth == b->depth && memcmp(a->frames, b->frames, a->depth * sizeof *a->frames) == 0;
}

struct profile *profile_new(const char *path) {
    struct profile *profile = g_new0(struct profile, 1);
    profile->strings = g_string_chunk_new(4 * KIB);
    profile->path = g_string_chunk_insert(profile->strings, path);
    profile->program = g_string_chunk_insert(profile->strings, "the program");
    profile->line_size = LINE_SIZE;
    profile->damage = g_ptr_array_new_with_free_func(g_free);
    profile->modules = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(profile->modules, NULL);
    profile->processes = g_ptr_array_new_with_free_func(g_free);
    profile->threads = g_ptr_array_new_with_free_func(g_free);
    profile->objects = g_ptr_array_new_with_free_func(g_free);
    profile->stacks = g_hash_table_new_full(hash_stack, same_stack, g_free, NULL);
    profile->events = NEW_ARRAY(struct event);
    profile->watches = NEW_ARRAY(struct watch);
    return profile;
}

void profile_free(struct profile *profile) {
    if (!profile)
        return;
    g_ptr_array_unref(profile->damage);
    g_ptr_array_unref(profile->modules);
    g_ptr_array_unref(profile->processes);
    g_ptr_array_unref(profile->threads);
    g_ptr_array_unref(profile->objects);
    g_hash_table_unref(profile->stacks);
    g_array_unref(profile->events);
    g_array_unref(profile->watches);
    g_string_chunk_free(profile->strings);
    g_free(profile);
}

static bool is_runtime(const char *path) {
    static const char *const prefixes[] = {
        "libc.so",     "libc-",       "ld-linux",    "libpthread", "libm.so", "libstdc++",
        "libc++",      "libgcc_s",    "libatomic",   "libgomp",    "libomp",  "libstd-",
        "libjemalloc", "libtcmalloc", "libmimalloc", "linux-vdso"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (g_str_has_prefix(path_basename(path), prefixes[i]))
            return true;
    }
    return false;
}

guint profile_add_module(struct profile *profile, struct module module) {
    if (profile->modules->len >> (64 - LOCATION_ADDRESS_BITS))
        return 0;
    module.runtime = is_runtime(module.path);
    g_ptr_array_add(profile->modules, g_memdup2(&module, sizeof module));
    return profile->modules->len - 1;
}

const struct stack *profile_intern_stack(struct profile *profile, const uint64_t *frames,
                                         unsigned depth) {
    struct stack *stack = g_malloc(sizeof *stack + depth * sizeof *frames);
    stack->depth = depth;
    memcpy(stack->frames, frames, depth * sizeof *frames);
    const struct stack *known = g_hash_table_lookup(profile->stacks, stack);
    if (known) {
        g_free(stack);
        return known;
    }
    g_hash_table_add(profile->stacks, stack);
    return stack;
}

char *hexadecimal(struct bytes bytes) {
    GString *text = g_string_new("");
    for (uint64_t i = 0; i < bytes.size; i++)
        g_string_append_printf(text, "%02x", ((const uint8_t *)bytes.data)[i]);
    return g_string_free(text, FALSE);
}

static gint compare_events(gconstpointer a, gconstpointer b) {
    return COMPARE(((const struct event *)a)->time, ((const struct event *)b)->time);
}

static gint compare_watches(gconstpointer a, gconstpointer b) {
    return COMPARE(((const struct watch *)a)->time, ((const struct watch *)b)->time);
}

void watches_sort(GArray *watches) {
    g_array_sort(watches, compare_watches);
}

void profile_sort(struct profile *profile) {
    g_array_sort(profile->events, compare_events);
    watches_sort(profile->watches);
}
