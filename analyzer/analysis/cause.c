#include "analyzer/analysis/cause.h"

#include "analyzer/model/each.h"

/* The types that an access lies in, from the outermost, with where each starts in the line. */
struct level {
    const struct type *type;
    int64_t start;
    const struct field *field;
};

static unsigned levels_of(const struct reported_access *access,
                          struct level levels[MOST_STEPS + 1]) {
    const struct path *path = &access->data.path;
    if (!access->data.root.type)
        return 0;
    for (unsigned i = 0; i <= path->length; i++) {
        struct step step = path_level(path, i);
        levels[i] = (struct level){step.from, (int64_t)(access->offset - step.offset), step.field};
    }
    return path->length + 1;
}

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

static struct cause cause_between(const struct reported_access *costliest,
                                  const struct reported_access *other) {
    struct cause cause = {.kind = CAUSE_UNKNOWN, .costliest = costliest, .other = other};
    const struct object *first = costliest->object, *second = other->object;
    const struct data_name *a = &costliest->data, *b = &other->data;
    if (first && second && first->kind == OBJECT_HEAP && second->kind == OBJECT_HEAP &&
        first->start != second->start)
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
        if (access->time > costliest->time)
            costliest = access;
    }
    struct cause best = {.kind = CAUSE_UNKNOWN, .costliest = costliest};
    EACH_POINTER (struct reported_access, access, line->accesses) {
        if ((access->bytes & costliest->bytes) || !have_different_threads(access, costliest) ||
            !((access->flags | costliest->flags) & ACCESS_WRITE))
            continue;
        struct cause cause = cause_between(costliest, access);
        if (!best.other || precedence(&cause) > precedence(&best) ||
            (precedence(&cause) == precedence(&best) && access->time > best.other->time))
            best = cause;
    }
    return best;
}

static void note_thread(GArray *threads, struct named_thread named) {
    EACH_ELEMENT (struct named_thread, known, threads) {
        if (known->thread == named.thread)
            return;
    }
    g_array_append_val(threads, named);
}

static void note_users(struct layout *layout, const struct reported_access *access, int64_t start) {
    EACH_ELEMENT (struct field_users, users, layout->fields) {
        int64_t from = start + (int64_t)users->field->offset,
                size = users->field->size ? (int64_t)users->field->size : INT32_MAX;
        int64_t low = MAX(from, 0), high = MIN(from + size, (int64_t)LONGEST_LINE);
        byte_set bytes = low < high ? bytes_from((uint64_t)low, (uint64_t)(high - low)) : 0;
        EACH_ELEMENT (struct named_thread, named, access->threads) {
            if (access->bytes & bytes)
                note_thread(access->written_bytes & bytes ? users->writers : users->readers,
                            *named);
        }
    }
}

static void clear_users(gpointer users) {
    g_array_unref(((struct field_users *)users)->readers);
    g_array_unref(((struct field_users *)users)->writers);
}

static bool find_level(const struct reported_access *access, const struct type *type,
                       struct level *found) {
    struct level levels[MOST_STEPS + 1];
    for (unsigned i = levels_of(access, levels); i-- > 0;) {
        *found = levels[i];
        if (type ? type_equal(found->type, type) : is_user_record(found->type))
            return !access->data.root.indexed || found->field;
    }
    return false;
}

struct layout *layout_new(const struct reported_line *line, const struct cause *cause) {
    struct level level;
    const struct type *wanted = is_user_record(cause->type) ? cause->type : NULL;
    if (!find_level(cause->costliest, wanted, &level) &&
        !(cause->other && find_level(cause->other, wanted, &level)))
        return NULL;
    struct layout *layout = g_new(struct layout, 1);
    *layout = (struct layout){level.type, level.start, line->size, NEW_ARRAY(struct field_users)};
    g_array_set_clear_func(layout->fields, clear_users);
    EACH_ELEMENT (struct field, field, level.type->fields) {
        struct field_users users = {field, NEW_ARRAY(struct named_thread),
                                    NEW_ARRAY(struct named_thread)};
        g_array_append_val(layout->fields, users);
    }
    return layout;
}

void layout_add_line(struct layout *layout, const struct reported_line *line,
                     const struct reported_line *first) {
    int64_t distance = (int64_t)(line->address - first->address);
    struct level level;
    EACH_POINTER (struct reported_access, access, line->accesses) {
        if (find_level(access, layout->type, &level) &&
            (!distance || distance + level.start == layout->start))
            note_users(layout, access, level.start);
    }
}

void layout_free(struct layout *layout) {
    if (layout)
        g_array_unref(layout->fields);
    g_free(layout);
}
