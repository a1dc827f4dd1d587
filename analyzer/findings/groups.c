#include "analyzer/findings/groups.h"

#include "analyzer/findings/accesses.h"
#include "analyzer/findings/cause.h"
#include "analyzer/model/each.h"

/* An element of a union-find forest. */
struct node {
    const struct contention *contention;
    struct reported_line *line;
    guint parent, group; /* the latter is 1 more than its index, in a root */
};

static struct node *node_at(GArray *nodes, guint index) {
    return &g_array_index(nodes, struct node, index);
}

static guint root_of(GArray *nodes, guint index) {
    while (node_at(nodes, index)->parent != index)
        index = node_at(nodes, index)->parent =
            node_at(nodes, node_at(nodes, index)->parent)->parent;
    return index;
}

/* Joins the newest node to those with the same key, which it takes. */
static void join(GArray *nodes, GHashTable *keys, char *key) {
    guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(keys, key));
    if (earlier)
        node_at(nodes, root_of(nodes, nodes->len - 1))->parent = root_of(nodes, earlier - 1);
    g_hash_table_insert(keys, key, GUINT_TO_POINTER(nodes->len));
}

/* The same code reaches the tracked and the untracked blocks of a busy site. So lines without a
 * sure site join each other, and the first one that has a site. */
static void join_untracked(GArray *nodes, GHashTable *keys, const struct reported_access *access,
                           const char *code) {
    const struct object *object = access->object;
    const struct thread *thread = g_array_index(access->threads, struct named_thread, 0).thread;
    if ((object && object->kind != OBJECT_HEAP) || !thread->process->busy_sites->len)
        return;
    bool has_site = object && access->allocation->len &&
                    !(object->inferred && user_frame(access->allocation)->library);
    if (!has_site || g_hash_table_insert(keys, g_strconcat("first with a site ", code, NULL), NULL))
        join(nodes, keys, g_strconcat("untracked ", code, NULL));
}

/* Two lines have one cause if they hold the same variable, if the same code touches the same family
 * of data in both, or if they are falsely shared between members of the same struct. */
static void join_by_cause(GArray *nodes, GHashTable *keys) {
    const struct node *node = node_at(nodes, nodes->len - 1);
    struct cause cause = cause_of(node->line);
    join(nodes, keys, g_strdup_printf("line %p", (void *)node->contention->line));
    if (node->contention->kind == SHARING_FALSE && cause.kind == CAUSE_MEMBERS)
        join(nodes, keys,
             g_strdup_printf("members %s %p %lu", cause.costliest->data.family,
                             (void *)cause.type->name, cause.type->size));
    EACH_POINTER (struct reported_access, access, node->line->accesses) {
        const struct source_frame *frame = user_frame(access->frames);
        if (access->data.variable)
            join(nodes, keys,
                 g_strdup_printf("variable %s %s", access->data.family, access->identity));
        if (!frame)
            continue;
        g_autofree char *code =
            g_strdup_printf("%s %p %lx", frame->module ? frame->module : "",
                            (void *)frame->function, frame->line ? frame->line : frame->address);
        join(nodes, keys, g_strdup_printf("code %s %s", access->data.family, code));
        join_untracked(nodes, keys, access, code);
    }
}

static void group_clear(gpointer data) {
    struct group *group = data;
    for (int kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
        g_ptr_array_unref(group->contentions[kind]);
        g_ptr_array_unref(group->lines[kind]);
    }
}

static guint add_group(GArray *groups) {
    struct group group = {0};
    for (int kind = SHARING_FALSE; kind < SHARING_KINDS; kind++) {
        group.contentions[kind] = g_ptr_array_new();
        group.lines[kind] = g_ptr_array_new_with_free_func(reported_line_release);
    }
    return g_array_append_val(groups, group)->len;
}

GArray *groups_find(struct namer *namer, const struct verdicts *verdicts) {
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) nodes = NEW_ARRAY(struct node);
    EACH_ELEMENT (struct judgement, judgement, verdicts->judgements) {
        for (int kind = SHARING_FALSE; judgement->contentions && kind < SHARING_KINDS; kind++) {
            const struct contention *contention = &judgement->contentions[kind];
            if (!contention->charges || !contention->charges->len ||
                (contention->time + contention->expected <= 0 && !contention->inferred &&
                 contention->transfer_rate < FREQUENT_RATE))
                continue;
            g_array_append_vals(
                nodes,
                &(struct node){contention, reported_line_new(namer, contention), nodes->len, 0}, 1);
            join_by_cause(nodes, keys);
        }
    }
    GArray *groups = NEW_ARRAY(struct group);
    g_array_set_clear_func(groups, group_clear);
    for (guint i = 0; i < nodes->len; i++) {
        struct node *node = node_at(nodes, i), *root = node_at(nodes, root_of(nodes, i));
        root->group = root->group ? root->group : add_group(groups);
        struct group *group = &g_array_index(groups, struct group, root->group - 1);
        g_ptr_array_add(group->contentions[node->contention->kind], (gpointer)node->contention);
        g_ptr_array_add(group->lines[node->contention->kind], node->line);
    }
    return groups;
}
