#include "analyzer/readers/perf/mappings.h"

#include "analyzer/model/each.h"

#define RECENT_BITS 4
#define RECENT_SPAN_BITS 20

struct mappings {
    unsigned users;
    GTree *tree; /* by start */
    struct mapping *recent[1 << RECENT_BITS];
};

static gint compare_starts(gconstpointer a, gconstpointer b, gpointer unused) {
    (void)unused;
    return COMPARE(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

struct mappings *mappings_share(struct mappings *mappings) {
    if (mappings)
        mappings->users++;
    return mappings;
}

void mappings_release(struct mappings *mappings) {
    if (!mappings || --mappings->users)
        return;
    g_tree_unref(mappings->tree);
    g_free(mappings);
}

static gboolean insert(gpointer start, gpointer mapping, gpointer tree) {
    g_tree_insert(tree, start, g_memdup2(mapping, sizeof(struct mapping)));
    return FALSE;
}

static unsigned make_own(struct mappings **mappings) {
    struct mappings *shared = *mappings;
    if (shared && shared->users == 1)
        return 0;
    *mappings = g_new(struct mappings, 1);
    **mappings = (struct mappings){1, g_tree_new_full(compare_starts, NULL, NULL, g_free), {0}};
    if (shared)
        g_tree_foreach(shared->tree, insert, (*mappings)->tree);
    mappings_release(shared);
    return (unsigned)g_tree_nnodes((*mappings)->tree);
}

struct mapping *mappings_at_or_below(struct mappings *mappings, uint64_t address) {
    if (!mappings)
        return NULL;
    GTreeNode *after = g_tree_upper_bound(mappings->tree, GSIZE_TO_POINTER(address));
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(mappings->tree);
    return node ? g_tree_node_value(node) : NULL;
}

unsigned mappings_add(struct mappings **mappings, struct mapping mapping) {
    if (mapping.end <= mapping.start)
        return 0;
    unsigned allocated = make_own(mappings) + 1;
    GTree *tree = (*mappings)->tree;
    memset((*mappings)->recent, 0, sizeof(*mappings)->recent);
    for (struct mapping *old;
         (old = mappings_at_or_below(*mappings, mapping.end - 1)) && old->end > mapping.start;) {
        struct mapping rest = *old;
        rest.offset += mapping.end - old->start;
        rest.start = mapping.end;
        if (rest.start < rest.end)
            insert(GSIZE_TO_POINTER(rest.start), &rest, tree);
        if (old->start < mapping.start)
            old->end = mapping.start;
        else
            g_tree_remove(tree, GSIZE_TO_POINTER(old->start));
    }
    insert(GSIZE_TO_POINTER(mapping.start), &mapping, tree);
    return allocated;
}

struct mapping *mappings_find(struct mappings *mappings, uint64_t address) {
    if (!mappings)
        return NULL;
    struct mapping **recent =
        &mappings->recent[hash_bits(address >> RECENT_SPAN_BITS, RECENT_BITS)];
    if (!*recent || address < (*recent)->start || address >= (*recent)->end)
        *recent = mappings_at_or_below(mappings, address);
    return *recent && address < (*recent)->end ? *recent : NULL;
}
