#include "analyzer/model/profile.h"

#include "analyzer/model/each.h"
#include "common/code/runtime.h"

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

static void process_free(gpointer process) {
    g_array_unref(((struct process *)process)->busy_sites);
    g_free(process);
}

struct profile *profile_new(const char *path) {
    struct profile *profile = g_new0(struct profile, 1);
    profile->strings = g_string_chunk_new(4 * KIB);
    profile->path = g_string_chunk_insert(profile->strings, path);
    profile->program = "the program";
    profile->source = SOURCE_CLOCK;
    profile->line_size = LINE_SIZE;
    profile->inputs = g_ptr_array_new();
    profile->damage = g_ptr_array_new_with_free_func(g_free);
    profile->modules = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(profile->modules, NULL);
    profile->processes = g_ptr_array_new_with_free_func(process_free);
    profile->threads = g_ptr_array_new_with_free_func(g_free);
    profile->objects = g_ptr_array_new_with_free_func(g_free);
    profile->stacks = g_hash_table_new_full(hash_stack, same_stack, g_free, NULL);
    profile->shared_spaces = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    profile->module_indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    profile->counters =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    profile->cpus = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    profile->memory_nodes = NEW_ARRAY(uint16_t);
    profile->events = NEW_ARRAY(struct event);
    profile->watches = NEW_ARRAY(struct watch);
    return profile;
}

void profile_free(struct profile *profile) {
    if (!profile)
        return;
    g_ptr_array_unref(profile->inputs);
    g_ptr_array_unref(profile->damage);
    g_ptr_array_unref(profile->modules);
    g_ptr_array_unref(profile->processes);
    g_ptr_array_unref(profile->threads);
    g_ptr_array_unref(profile->objects);
    g_hash_table_unref(profile->stacks);
    g_hash_table_unref(profile->shared_spaces);
    g_hash_table_unref(profile->counters);
    g_hash_table_unref(profile->module_indices);
    g_hash_table_unref(profile->cpus);
    g_array_unref(profile->memory_nodes);
    EACH_ELEMENT (struct event, event, profile->events)
        g_free((gpointer)event->details);
    g_array_unref(profile->events);
    g_array_unref(profile->watches);
    g_string_chunk_free(profile->strings);
    g_free(profile);
}

const char *profile_keep_text(struct profile *profile, struct bytes text) {
    g_autofree char *copy = g_strndup(text.size ? text.data : "", text.size);
    return g_string_chunk_insert_const(profile->strings, copy);
}

static void look_for_copy(struct profile *profile, struct module *module) {
    g_autofree char *packed = g_build_filename(profile->path, SYMBOLS_DIRECTORY, NULL);
    const char *root = profile->symfs ? profile->symfs : packed;
    g_autofree char *path = g_canonicalize_filename(module->path, "/"),
                    *copy = g_build_filename(root, path, NULL);
    /* One with a build id can be checked, so the original serves as well as a copy. */
    if ((profile->symfs && !*module->build_id) || g_file_test(copy, G_FILE_TEST_EXISTS)) {
        module->file = g_string_chunk_insert(profile->strings, copy);
        module->root = g_string_chunk_insert_const(profile->strings, root);
    }
}

guint profile_add_module(struct profile *profile, struct module module) {
    char *identity = g_strdup_printf("%s %lu %lu %s", module.build_id, module.file_size,
                                     *module.build_id ? 0 : module.modified, module.path);
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(profile->module_indices, identity));
    if (!index && !(profile->modules->len >> (64 - LOCATION_ADDRESS_BITS))) {
        index = profile->modules->len;
        module.runtime = is_runtime_library(module.path);
        module.file = *module.path == '/' ? module.path : NULL;
        g_ptr_array_add(profile->modules, g_memdup2(&module, sizeof module));
    }
    g_hash_table_insert(profile->module_indices, identity, GUINT_TO_POINTER(index));
    struct module *kept = profile->modules->pdata[index];
    if (kept && kept->file && !kept->root)
        look_for_copy(profile, kept);
    return index;
}

struct process *profile_add_process(struct profile *profile, struct process process) {
    process.space = ++profile->space_count;
    process.boot = profile->boot;
    process.busy_sites = g_array_new(FALSE, FALSE, sizeof(struct busy_site));
    process.input = profile->inputs->len;
    g_ptr_array_add(profile->processes, g_memdup2(&process, sizeof process));
    return profile->processes->pdata[profile->processes->len - 1];
}

struct thread *profile_add_thread(struct profile *profile, struct thread thread) {
    thread.index = profile->threads->len;
    g_ptr_array_add(profile->threads, g_memdup2(&thread, sizeof thread));
    return profile->threads->pdata[thread.index];
}

const struct object *profile_add_shared_object(struct profile *profile,
                                               const struct object_record *record,
                                               const char *path) {
    /* System V segments have their id as inode, on the device that anonymous shared memory uses
     * too. */
    char *identity =
        g_strdup_printf("%lu %lu %lu %d %s", profile->boot, record->device, record->inode,
                        g_str_has_prefix(path, "/SYSV"), record->device ? "" : path);
    guint space = GPOINTER_TO_UINT(g_hash_table_lookup(profile->shared_spaces, identity));
    space = space ? space : ++profile->space_count;
    g_hash_table_insert(profile->shared_spaces, identity, GUINT_TO_POINTER(space));
    struct object *object = g_new(struct object, 1);
    *object = (struct object){.kind = OBJECT_SHARED,
                              .start = record->start,
                              .size = record->size,
                              .space = space,
                              .file_offset = record->file_offset,
                              .path = g_string_chunk_insert_const(profile->strings, path)};
    g_ptr_array_add(profile->objects, object);
    return object;
}

const struct counter *profile_intern_counter(struct profile *profile, struct counter counter) {
    g_autoptr(GBytes) key = g_bytes_new(&counter, sizeof counter);
    if (!g_hash_table_contains(profile->counters, key))
        g_hash_table_add(profile->counters, g_bytes_ref(key));
    return g_bytes_get_data(g_hash_table_lookup(profile->counters, key), NULL);
}

void profile_add_cpu(struct profile *profile, const struct cpu_record *cpu) {
    if (cpu->cpu < NO_CPU)
        g_hash_table_insert(profile->cpus, GSIZE_TO_POINTER(cpu->cpu), g_memdup2(cpu, sizeof *cpu));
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

static gint compare_watches(gconstpointer a, gconstpointer b) {
    const struct watch *first = a, *second = b;
    return COMPARE(first->time, second->time) ?: COMPARE(first->round, second->round);
}

void watches_sort(GArray *watches) {
    g_array_sort(watches, compare_watches);
}
