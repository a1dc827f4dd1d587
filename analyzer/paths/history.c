#include "analyzer/paths/history.h"

#include "analyzer/model/each.h"
#include "analyzer/paths/inferred.h"
#include "analyzer/paths/loops.h"

#define MOST_NODES 1500000

struct builder {
    struct history history;
    struct namer *namer;
    const struct profile *profile;
    GHashTable *nodes;     /* by parent, location and kind */
    GHashTable *samples;   /* their nodes, by location */
    GHashTable *lines;     /* likewise, by source line */
    GHashTable *arrivals;  /* struct arrival, of the samples without records */
    GPtrArray *step_lists; /* which nodes point into */
};

struct arrival {
    uint64_t location;
    const struct stack *callers;
    struct history_node *sample;
    double weight;
};

static guint hash_node(gconstpointer key) {
    const struct history_node *node = key;
    return (guint)hash_combine((uintptr_t)node->parent,
                               node->step ? node->step->at.line : node->location);
}

static gboolean same_node(gconstpointer first, gconstpointer second) {
    const struct history_node *a = first, *b = second;
    return a->parent == b->parent && a->kind == b->kind &&
           (a->step ? steps_read_alike(a->step, b->step) : a->location == b->location);
}

static guint hash_arrival(gconstpointer key) {
    const struct arrival *arrival = key;
    return (guint)hash_combine(arrival->location, (uintptr_t)arrival->callers);
}

static gboolean same_arrival(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, offsetof(struct arrival, sample)) == 0;
}

struct history *history_new(struct namer *namer, const struct profile *profile) {
    struct builder *builder = g_new(struct builder, 1);
    *builder = (struct builder){
        .namer = namer,
        .profile = profile,
        .nodes = g_hash_table_new_full(hash_node, same_node, g_free, NULL),
        .samples = g_hash_table_new(NULL, NULL),
        .lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .arrivals = g_hash_table_new_full(hash_arrival, same_arrival, g_free, NULL),
        .step_lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    return &builder->history;
}

void history_free(struct history *history) {
    struct builder *builder = (struct builder *)history;
    g_hash_table_unref(builder->nodes);
    g_hash_table_unref(builder->samples);
    g_hash_table_unref(builder->lines);
    g_hash_table_unref(builder->arrivals);
    g_ptr_array_unref(builder->step_lists);
    g_free(builder);
}

/* Adds the weight to the child of `key.parent` that is like `key`. NULL once there is no room. */
static struct history_node *descend(struct builder *builder, struct history_node key,
                                    double weight) {
    struct history_node *node = key.parent ? key.parent->first_child : NULL;
    if (!node || !same_node(node, &key))
        node = key.parent ? g_hash_table_lookup(builder->nodes, &key) : NULL;
    if (!node && key.parent &&
        (key.kind == NODE_SAMPLE || g_hash_table_size(builder->nodes) < MOST_NODES)) {
        key.next = key.parent->first_child;
        node = key.parent->first_child = g_memdup2(&key, sizeof key);
        g_hash_table_add(builder->nodes, node);
    }
    builder->history.is_cut |= !node;
    if (node)
        node->weight += weight;
    return node;
}

static struct history_node *node_of_sample(struct builder *builder, const struct event *event) {
    struct history_node *node =
        g_hash_table_lookup(builder->samples, GSIZE_TO_POINTER(event->location));
    if (node)
        return node;
    g_autoptr(GArray) frames = namer_frames(builder->namer, event->location, NULL);
    const struct source_frame *frame = frames->len ? user_frame(frames) : &(struct source_frame){0};
    char *line =
        g_strdup_printf("%lu %p %u %lx", location_module(event->location), (void *)frame->function,
                        frame->line, frame->function ? 0 : frame->address);
    if (!(node = g_hash_table_lookup(builder->lines, line)))
        node = descend(builder,
                       (struct history_node){.parent = &builder->history.root,
                                             .location = event->location,
                                             .ip = event->details->ip},
                       0);
    g_hash_table_insert(builder->lines, line, node);
    g_hash_table_insert(builder->samples, GSIZE_TO_POINTER(event->location), node);
    return node;
}

static void add_record(struct history_node *node, const struct folded_branch *folded) {
    struct branch_flags flags = folded->branch->flags;
    node->records++;
    node->mispredicted += flags.mispredicted;
    node->predicted += flags.predicted;
    node->aborted += flags.aborted;
    node->cycles += flags.cycles;
    node->timed += flags.cycles != 0;
    node->loops += folded->iterations != 0;
    node->iterations += folded->iterations;
    node->loop_cycles += folded->cycles;
    node->timed_iterations += folded->timed_iterations;
}

static void add_chain(struct builder *builder, struct history_node *node, const struct event *event,
                      double weight) {
    struct folded_branch folded[MOST_BRANCHES];
    for (unsigned i = 0, count = loops_fold(event->details, folded); i < count; i++) {
        const struct branch *branch = folded[i].branch;
        node = descend(
            builder,
            (struct history_node){
                .parent = node, .location = branch->to, .ip = branch->to_ip, .kind = NODE_TO},
            weight);
        node = descend(
            builder,
            (struct history_node){
                .parent = node, .location = branch->from, .ip = branch->from_ip, .kind = NODE_FROM},
            weight);
        if (node)
            add_record(node, &folded[i]);
    }
    for (unsigned i = 0;
         event->callers && i < event->callers->depth && location_address(event->callers->frames[i]);
         i++)
        node = descend(builder,
                       (struct history_node){.parent = node,
                                             .location = event->callers->frames[i] - 1,
                                             .kind = NODE_CALLER},
                       weight);
}

static void start_over(struct builder *builder) {
    builder->history = (struct history){.is_recorded = true};
    g_hash_table_remove_all(builder->nodes);
    g_hash_table_remove_all(builder->samples);
    g_hash_table_remove_all(builder->lines);
    g_hash_table_remove_all(builder->arrivals);
}

void history_add(void *context, const struct event *event) {
    struct builder *builder = context;
    struct history *history = &builder->history;
    bool has_records = event->details->branch_count, from_perf = builder->profile->from_perf;
    if (has_records && !history->is_recorded)
        start_over(builder);
    /* The agent's memory samples have no callers, and count something else than its clock's. */
    if (has_records != history->is_recorded || is_hit(event) || !event->location ||
        (event->origin == ORIGIN_MEMORY && !from_perf))
        return;
    double weight = (double)MAX(event->details->period, 1);
    struct history_node *sample = node_of_sample(builder, event);
    history->samples++;
    history->root.weight += weight;
    sample->weight += weight;
    if (has_records) {
        add_chain(builder, sample, event, weight);
        return;
    }
    struct arrival key = {event->location, event->callers, sample, 0},
                   *arrival = g_hash_table_lookup(builder->arrivals, &key);
    if (!arrival)
        g_hash_table_add(builder->arrivals, arrival = g_memdup2(&key, sizeof key));
    arrival->weight += weight;
}

static void infer(struct builder *builder, const struct arrival *arrival) {
    g_autoptr(GArray) turns =
        turns_infer(builder->namer, arrival->location, arrival->callers, NULL);
    GArray *steps = steps_of(builder->namer, turns, arrival->location);
    g_ptr_array_add(builder->step_lists, steps);
    struct history_node *node = arrival->sample;
    for (guint i = steps->len; i-- > 0;)
        node = descend(builder,
                       (struct history_node){.parent = node,
                                             .step = &g_array_index(steps, struct path_step, i),
                                             .kind = NODE_STEP},
                       arrival->weight);
}

static gint lightest_first(gconstpointer first, gconstpointer second) {
    const struct history_node *a = *(void *const *)first, *b = *(void *const *)second;
    if (a->weight != b->weight)
        return COMPARE(a->weight, b->weight);
    return COMPARE(b->step ? b->step->turn.from : b->location,
                   a->step ? a->step->turn.from : a->location);
}

static void prune(struct history_node *node, double least_weight) {
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    for (struct history_node *child = node->first_child; child; child = child->next) {
        if (child->weight >= least_weight)
            g_ptr_array_add(children, child);
    }
    g_ptr_array_sort(children, lightest_first);
    node->first_child = NULL;
    EACH_POINTER (struct history_node, child, children) {
        child->next = node->first_child;
        node->first_child = child;
        prune(child, least_weight);
    }
}

void history_finish(struct history *history, double least_share) {
    struct builder *builder = (struct builder *)history;
    double least_weight = least_share * history->root.weight;
    g_autoptr(GList) arrivals = g_hash_table_get_keys(builder->arrivals);
    for (GList *at = arrivals; at; at = at->next) {
        if (((struct arrival *)at->data)->sample->weight >= least_weight)
            infer(builder, at->data);
    }
    prune(&history->root, least_weight);
}
