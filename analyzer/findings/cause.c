#include "analyzer/findings/cause.h"

#include "analyzer/findings/levels.h"
#include "analyzer/model/each.h"

static bool have_different_threads(const struct reported_access *a,
                                   const struct reported_access *b) {
    return a->threads->len > 1 || b->threads->len > 1 ||
           g_array_index(a->threads, struct named_thread, 0).thread !=
               g_array_index(b->threads, struct named_thread, 0).thread;
}

static bool share_a_thread(const struct reported_access *a, const struct reported_access *b) {
    EACH_ELEMENT (struct named_thread, first, a->threads) {
        EACH_ELEMENT (struct named_thread, second, b->threads) {
            if (first->thread == second->thread)
                return true;
        }
    }
    return false;
}

static void compare_levels(struct cause *cause) {
    struct level a[MOST_STEPS + 1], b[MOST_STEPS + 1];
    unsigned a_count = levels_of(cause->costliest, a), b_count = levels_of(cause->other, b);
    /* The innermost type that holds them both. */
    for (unsigned i = a_count; i-- > 0;) {
        for (unsigned j = 0; j < b_count; j++) {
            if (!type_equal(a[i].type, b[j].type) || a[i].start != b[j].start ||
                cause->costliest->data.root.indexed || cause->other->data.root.indexed)
                continue;
            bool is_array = a[i].type->kind == TYPE_ARRAY && a[i].type->element;
            cause->kind = is_array                    ? CAUSE_ELEMENTS
                          : is_user_record(a[i].type) ? CAUSE_MEMBERS
                                                      : CAUSE_UNKNOWN;
            cause->type = is_array ? a[i].type->element : a[i].type;
            for (unsigned k = i + 1; is_array && k-- > 0 && a[k].type->kind == TYPE_ARRAY;)
                cause->array = a[k].type;

            cause->depth = i + 1;

            return;
        }
    }
    /* Or two of a kind, a whole number of them apart. */
    if (a_count && b_count && type_equal(a[0].type, b[0].type) && a[0].type->size &&
        !cause->costliest->data.root.variable &&
        (a[0].start - b[0].start) % (int64_t)a[0].type->size == 0) {
        cause->kind = a[0].start != b[0].start                                ? CAUSE_ELEMENTS
                      : is_user_record(a[0].type) && a[0].field != b[0].field ? CAUSE_MEMBERS
                                                                              : CAUSE_UNKNOWN;
        cause->type = a[0].type;
        cause->depth = cause->kind == CAUSE_MEMBERS;
    }
}

static bool are_carved(const struct data_name *a, const struct data_name *b) {
    const struct type *first = path_struct(&a->path), *second = path_struct(&b->path);
    return !a->root.variable && !b->root.variable && first && second &&
           !path_passes(&a->path, second) && !path_passes(&b->path, first) &&
           !type_equal(a->root.type, b->root.type);
}

/* What lies beside a heap block is another, even if it was not tracked. */
static bool is_outside_block(const struct reported_line *line, const struct reported_access *access,
                             const struct reported_access *in_block) {
    const struct object *block = in_block->object;
    if (!block || block->kind != OBJECT_HEAP)
        return false;
    return access->object
               ? access->object->kind == OBJECT_HEAP && access->object->start != block->start
               : line->address + access->offset - block->start >= block->size;
}

static struct cause cause_between(const struct reported_line *line,
                                  const struct reported_access *costliest,
                                  const struct reported_access *other) {
    struct cause cause = {.kind = CAUSE_UNKNOWN, .costliest = costliest, .other = other};
    const struct data_name *a = &costliest->data, *b = &other->data;
    if (is_outside_block(line, costliest, other) || is_outside_block(line, other, costliest))
        cause.kind = CAUSE_BLOCKS;
    else if (a->root.variable && b->root.variable &&
             (strcmp(a->root.variable, b->root.variable) != 0 || strcmp(a->family, b->family) != 0))
        cause.kind = CAUSE_VARIABLES;
    else if (are_carved(a, b))
        cause.kind = CAUSE_CARVED;
    else
        compare_levels(&cause);
    return cause;
}

/* Separating the parts of an element also pads the element, but not the other way round. So the
 * innermost conflict wins, if it is clearly between different threads. */
static unsigned precedence(const struct cause *cause) {
    return cause->kind == CAUSE_UNKNOWN || share_a_thread(cause->costliest, cause->other)
               ? 0
               : cause->depth;
}

struct cause cause_of(const struct reported_line *line) {
    const struct reported_access *costliest = line->accesses->pdata[0];
    EACH_POINTER (struct reported_access, access, line->accesses) {
        if (access->weight > costliest->weight)
            costliest = access;
    }
    struct cause best = {.kind = CAUSE_UNKNOWN, .costliest = costliest};
    EACH_POINTER (struct reported_access, access, line->accesses) {
        if ((access->bytes & costliest->bytes) || !have_different_threads(access, costliest) ||
            !((access->flags | costliest->flags) & ACCESS_WRITE))
            continue;
        struct cause cause = cause_between(line, costliest, access);
        if (!best.other || precedence(&cause) > precedence(&best) ||
            (precedence(&cause) == precedence(&best) && access->weight > best.other->weight))
            best = cause;
    }
    return best;
}
