#include "analyzer/views/export/stacks.h"

#include "analyzer/model/each.h"
#include "analyzer/views/export/variables.h"
#include "common/system/files.h"

struct builder {
    struct stacks stacks;
    const char *glob;
    struct variables *variables; /* NULL if they are not wanted */
    GHashTable *totals;          /* each its own key */
    GHashTable *choices;         /* by an event's name, whether it is taken */
};

static guint hash_total(gconstpointer key) {
    const struct stack_total *total = key;
    return (guint)hash_combine(hash_combine(total->thread->index, total->location),
                               hash_combine((uintptr_t)total->callers, (uintptr_t)total->variable));
}

static gboolean same_total(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, offsetof(struct stack_total, samples)) == 0;
}

struct stacks *stacks_new(const struct profile *profile, struct namer *namer, const char *glob,
                          bool with_variables) {
    struct builder *builder = g_new(struct builder, 1);
    *builder =
        (struct builder){.stacks = {.profile = profile,
                                    .namer = namer,
                                    .totals = g_ptr_array_new_with_free_func(g_free),
                                    .taken = g_ptr_array_new(),
                                    .others = g_ptr_array_new(),
                                    .first_time = UINT64_MAX},
                         .glob = glob,
                         .variables = with_variables ? variables_new(namer) : NULL,
                         .totals = g_hash_table_new(hash_total, same_total),
                         .choices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return &builder->stacks;
}

void stacks_free(struct stacks *stacks) {
    struct builder *builder = (struct builder *)stacks;
    g_ptr_array_unref(stacks->totals);
    g_ptr_array_unref(stacks->taken);
    g_ptr_array_unref(stacks->others);
    g_clear_pointer(&builder->variables, variables_free);
    g_hash_table_unref(builder->totals);
    g_hash_table_unref(builder->choices);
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
    gpointer taken;
    if (!g_hash_table_lookup_extended(builder->choices, event->details->name, NULL, &taken)) {
        char *name = g_strdup(event->details->name);
        taken = is_wanted(builder, event) ? name : NULL;
        g_hash_table_insert(builder->choices, name, taken);
        g_ptr_array_add(taken ? builder->stacks.taken : builder->stacks.others, name);
    }
    return taken;
}

/* A clock interrupts after the slow instruction. As in a report, that one gets the time. */
static uint64_t location_of(const struct event *event) {
    return event->instruction && !(event->flags & ACCESS_CANDIDATE) ? event->instruction
                                                                    : event->location;
}

void stacks_add(void *context, const struct event *event) {
    struct builder *builder = context;
    struct stacks *stacks = &builder->stacks;
    if (is_hit(event) || event->origin == ORIGIN_TOTALS || !is_taken(builder, event))
        return;
    struct stack_total key = {.thread = event->thread,
                              .location = location_of(event),
                              .callers = event->callers,
                              .variable = builder->variables
                                              ? variables_name(builder->variables, event)
                                              : NULL},
                       *total = g_hash_table_lookup(builder->totals, &key);
    if (!total) {
        g_hash_table_add(builder->totals, total = g_memdup2(&key, sizeof key));
        g_ptr_array_add(stacks->totals, total);
    }
    /* The formats' readers take numbers to be signed. */
    uint64_t weight = MIN(MAX(event->details->period, 1), INT64_MAX - stacks->weight);
    stacks->weight += weight;
    total->weight += weight;
    total->samples++;
    stacks->samples++;
    stacks->first_time = MIN(stacks->first_time, event->time);
    stacks->last_time = MAX(stacks->last_time, event->time);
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
