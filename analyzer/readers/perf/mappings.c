/* A treap whose nodes are shared, and copied on the way to a change. So a child that maps one thing
 * costs a few nodes, however much its parent has. */
#include "analyzer/readers/perf/mappings.h"

struct mappings {
    struct mapping mapping;
    struct mappings *below, *above;
    uint32_t users, priority;
};

struct mappings *mappings_share(struct mappings *mappings) {
    if (mappings)
        mappings->users++;
    return mappings;
}

void mappings_release(struct mappings *mappings, uint64_t *count) {
    if (!mappings || --mappings->users)
        return;
    mappings_release(mappings->below, count);
    mappings_release(mappings->above, count);
    g_free(mappings);
    --*count;
}

static struct mappings *allocate(struct mappings node, uint64_t *count) {
    ++*count;
    return g_memdup2(&node, sizeof node);
}

static struct mappings *make_own(struct mappings *node, uint64_t *count) {
    if (node->users == 1)
        return node;
    node->users--;
    return allocate((struct mappings){node->mapping, mappings_share(node->below),
                                      mappings_share(node->above), 1, node->priority},
                    count);
}

/* Leaves in `*tree` those that start below the address, and returns the others. */
static struct mappings *split(struct mappings **tree, uint64_t address, uint64_t *count) {
    struct mappings *rest = NULL, **low = tree, **high = &rest;
    for (struct mappings *node = *tree; node;) {
        node = make_own(node, count);
        if (node->mapping.start < address) {
            *low = node;
            low = &node->above;
            node = *low;
        } else {
            *high = node;
            high = &node->below;
            node = *high;
        }
    }
    *low = *high = NULL;
    return rest;
}

/* All of `high` must lie above `*tree`. */
static void append(struct mappings **tree, struct mappings *high, uint64_t *count) {
    struct mappings *low = *tree;
    while (low && high) {
        if (low->priority > high->priority) {
            *tree = make_own(low, count);
            tree = &(*tree)->above;
            low = *tree;
        } else {
            *tree = make_own(high, count);
            tree = &(*tree)->below;
            high = *tree;
        }
    }
    *tree = low ? low : high;
}

static void replace(struct mappings **tree, uint64_t end, struct mapping mapping, uint64_t *count) {
    struct mappings *covered = split(tree, mapping.start, count),
                    *high = split(&covered, end, count);
    mappings_release(covered, count);
    if (mapping.start < mapping.end)
        append(tree, allocate((struct mappings){mapping, NULL, NULL, 1, g_random_int()}, count),
               count);
    append(tree, high, count);
}

const struct mapping *mappings_at_or_below(const struct mappings *mappings, uint64_t address) {
    const struct mapping *found = NULL;
    while (mappings) {
        bool fits = mappings->mapping.start <= address;
        found = fits ? &mappings->mapping : found;
        mappings = fits ? mappings->above : mappings->below;
    }
    return found;
}

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address) {
    const struct mapping *mapping = mappings_at_or_below(mappings, address);
    return mapping && address < mapping->end ? mapping : NULL;
}

/* Makes two of a mapping that lies on both sides of the address. */
static void cut(struct mappings **mappings, uint64_t address, uint64_t *count) {
    const struct mapping *whole = mappings_find(*mappings, address);
    if (!whole || whole->start == address)
        return;
    struct mapping low = *whole, high = *whole;
    low.end = high.start = address;
    high.offset += address - low.start;
    replace(mappings, low.end, low, count);
    replace(mappings, high.end, high, count);
}

void mappings_remove(struct mappings **mappings, uint64_t start, uint64_t end, uint64_t *count) {
    const struct mapping *last = start < end ? mappings_at_or_below(*mappings, end - 1) : NULL;
    if (!last || last->end <= start)
        return;
    cut(mappings, start, count);
    cut(mappings, end, count);
    replace(mappings, end, (struct mapping){.start = start, .end = start}, count);
}

void mappings_add(struct mappings **mappings, struct mapping mapping, uint64_t *count) {
    if (mapping.end <= mapping.start)
        return;
    mappings_remove(mappings, mapping.start, mapping.end, count);
    replace(mappings, mapping.end, mapping, count);
}
