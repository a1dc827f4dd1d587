#include "analyzer/views/export/stacks.h"

#include "analyzer/model/each.h"
#include "analyzer/views/variables.h"
#include "common/system/files.h"

struct builder {
    struct stacks stacks;
    const char *glob;
    struct variables *variables; /* NULL if they are not wanted */
    GHashTable *choices;         /* by an event's name, whether it is taken */
    const char *last_taken;
    /* These give positions in the arrays, counted from 1. */
    GHashTable *path_numbers, *variable_numbers;
    GPtrArray *total_numbers; /* for each thread a table, by path and variable */
};

static guint hash_path(gconstpointer key) {
    const struct call_path *path = key;
    return (guint)hash_combine(hash_combine(0, path->location), (uintptr_t)path->callers);
}

static gboolean same_path(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(struct call_path)) == 0;
}

/* GLib's own takes only the lower half. */
static guint hash_word(gconstpointer key) {
    return (guint)hash_combine(0, (uintptr_t)key);
}

struct stacks *stacks_new(const struct profile *profile, struct namer *namer, const char *glob,
                          bool with_variables) {
    struct builder *builder = g_new(struct builder, 1);
    *builder = (struct builder){
        .stacks = {.profile = profile,
                   .namer = namer,
                   .totals = g_array_new(FALSE, FALSE, sizeof(struct stack_total)),
                   .paths = g_ptr_array_new_with_free_func(g_free),
                   .variables = g_ptr_array_new(),
                   .taken = g_ptr_array_new(),
                   .others = g_ptr_array_new(),
                   .first_time = UINT64_MAX},
        .glob = glob,
        .variables = with_variables ? variables_new(namer, VARIABLE_LABEL) : NULL,
        .choices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .path_numbers = g_hash_table_new(hash_path, same_path),
        .variable_numbers = g_hash_table_new(NULL, NULL),
        .total_numbers = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref)};
    g_ptr_array_add(builder->stacks.variables, NULL);
    return &builder->stacks;
}

void stacks_free(struct stacks *stacks) {
    struct builder *builder = (struct builder *)stacks;
    g_array_unref(stacks->totals);
    g_ptr_array_unref(stacks->paths);
    g_ptr_array_unref(stacks->variables);
    g_ptr_array_unref(stacks->taken);
    g_ptr_array_unref(stacks->others);
    g_clear_pointer(&builder->variables, variables_free);
    g_hash_table_unref(builder->choices);
    g_hash_table_unref(builder->path_numbers);
    g_hash_table_unref(builder->variable_numbers);
    g_clear_pointer(&builder->total_numbers, g_ptr_array_unref);
    g_free(builder);
}

static bool is_wanted(const struct builder *builder, const struct event *event) {
    if (builder->glob)
        return g_pattern_match_simple(builder->glob, event->details->name);
    if (!builder->stacks.profile->from_perf)
        return event->origin == ORIGIN_CLOCK;
    /* The reader gives a weight to the first event's twin on a hybrid processor's other cores. */
    return !builder->stacks.taken->len || event->weight;
}

static bool is_taken(struct builder *builder, const struct event *event) {
    if (builder->last_taken && strcmp(builder->last_taken, event->details->name) == 0)
        return true;
    gpointer taken;
    if (!g_hash_table_lookup_extended(builder->choices, event->details->name, NULL, &taken)) {
        char *name = g_strdup(event->details->name);
        taken = is_wanted(builder, event) ? name : NULL;
        g_hash_table_insert(builder->choices, name, taken);
        g_ptr_array_add(taken ? builder->stacks.taken : builder->stacks.others, name);
    }
    builder->last_taken = taken;
    return taken;
}

/* A clock interrupts after the slow instruction. As in a report, that one gets the time. */
static uint64_t location_of(const struct event *event) {
    return event->instruction && !(event->flags & ACCESS_CANDIDATE) ? event->instruction
                                                                    : event->location;
}

static uint32_t path_index(struct builder *builder, const struct event *event) {
    struct call_path path = {location_of(event), event->callers};
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(builder->path_numbers, &path));
    if (!number) {
        struct call_path *kept = g_memdup2(&path, sizeof path);
        g_ptr_array_add(builder->stacks.paths, kept);
        number = builder->stacks.paths->len;
        g_hash_table_insert(builder->path_numbers, kept, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

static uint32_t variable_index(struct builder *builder, const struct event *event) {
    gpointer name = builder->variables ? (gpointer)variables_name(builder->variables, event) : NULL;
    if (!name)
        return 0;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(builder->variable_numbers, name));
    if (!number) {
        g_ptr_array_add(builder->stacks.variables, name);
        number = builder->stacks.variables->len;
        g_hash_table_insert(builder->variable_numbers, name, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

static struct stack_total *total_for(struct builder *builder, const struct event *event) {
    GArray *totals = builder->stacks.totals;
    uint32_t thread = event->thread->index, path = path_index(builder, event),
             variable = variable_index(builder, event);
    while (builder->total_numbers->len <= thread)
        g_ptr_array_add(builder->total_numbers, g_hash_table_new(hash_word, NULL));
    GHashTable *numbers = builder->total_numbers->pdata[thread];
    gpointer key = GSIZE_TO_POINTER((uint64_t)variable << 32 | path);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
    /* A total that is full is followed by another. */
    if (!number || g_array_index(totals, struct stack_total, number - 1).samples == UINT32_MAX) {
        struct stack_total total = {.parts = {thread, path, variable}};
        number = g_array_append_val(totals, total)->len;
        g_hash_table_insert(numbers, key, GUINT_TO_POINTER(number));
    }
    return &g_array_index(totals, struct stack_total, number - 1);
}

void stacks_add(void *context, const struct event *event) {
    struct builder *builder = context;
    struct stacks *stacks = &builder->stacks;
    if (is_hit(event) || event->origin == ORIGIN_TOTALS || !is_taken(builder, event))
        return;
    struct stack_total *total = total_for(builder, event);
    /* The formats' readers take numbers to be signed. */
    uint64_t weight = MIN(MAX(event->details->period, 1), INT64_MAX - stacks->weight);
    stacks->weight += weight;
    total->weight += weight;
    total->samples++;
    stacks->samples++;
    stacks->first_time = MIN(stacks->first_time, event->time);
    stacks->last_time = MAX(stacks->last_time, event->time);
}

/* A counting sort, since the keys are few and the totals many. */
void stacks_sort(struct stacks *stacks, enum stack_part part) {
    g_clear_pointer(&((struct builder *)stacks)->total_numbers, g_ptr_array_unref);
    g_autoptr(GArray) unsorted = stacks->totals;
    size_t keys = 0;
    EACH_ELEMENT (struct stack_total, total, unsorted)
        keys = MAX(keys, (size_t)total->parts[part] + 1);
    g_autofree guint *next = g_new0(guint, keys + 1);
    EACH_ELEMENT (struct stack_total, total, unsorted)
        next[total->parts[part] + 1]++;
    for (size_t key = 1; key < keys; key++)
        next[key] += next[key - 1];
    stacks->totals =
        g_array_set_size(g_array_new(FALSE, FALSE, sizeof(struct stack_total)), unsorted->len);
    EACH_ELEMENT (struct stack_total, total, unsorted)
        g_array_index(stacks->totals, struct stack_total, next[total->parts[part]]++) = *total;
}

bool stacks_are_time(const struct stacks *stacks) {
    EACH_POINTER (char, name, stacks->taken) {
        if (!g_str_has_prefix(name, "task-clock") && !g_str_has_prefix(name, "cpu-clock"))
            return false;
    }
    return true;
}

const char *program_of(const struct thread *thread) {
    const struct process *process = thread->process;
    return process->executable && *process->executable ? path_basename(process->executable)
                                                       : process->first_name;
}
