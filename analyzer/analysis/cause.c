#include "analyzer/analysis/cause.h"

#include "analyzer/model/each.h"

/* Each compilation unit has its own copy of a type. */
static bool same_type(const struct type *a, const struct type *b) {
    return a == b || (a->kind == b->kind && a->size == b->size && a->name == b->name &&
                      (a->name || (a->element && b->element && same_type(a->element, b->element))));
}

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
    for (unsigned i = 0; i < path->length; i++)
        levels[i] =
            (struct level){path->steps[i].from, (int64_t)(access->offset - path->steps[i].offset),
                           path->steps[i].field};
    levels[path->length] =
        (struct level){path->end, (int64_t)(access->offset - path->offset), NULL};
    return path->length + 1;
}

static bool have_different_threads(const struct reported_access *a,
                                   const struct reported_access *b) {
    return a->threads->len > 1 || b->threads->len > 1 ||
           g_array_index(a->threads, struct named_thread, 0).thread !=
               g_array_index(b->threads, struct named_thread, 0).thread;
}

static void choose_parties(const struct reported_line *line, struct cause *cause) {
    EACH_POINTER (struct reported_access, access, line->accesses) {
        if (!cause->costliest || access->time > cause->costliest->time)
            cause->costliest = access;
    }
    EACH_POINTER (struct reported_access, access, line->accesses) {
        if (!(access->bytes & cause->costliest->bytes) &&
            have_different_threads(access, cause->costliest) &&
            ((access->flags | cause->costliest->flags) & ACCESS_WRITE) &&
            (!cause->other || access->time > cause->other->time))
            cause->other = access;
    }
}

static void compare_levels(struct cause *cause) {
    struct level a[MOST_STEPS + 1], b[MOST_STEPS + 1];
    unsigned a_count = levels_of(cause->costliest, a), b_count = levels_of(cause->other, b);
    /* The innermost type that holds them both. */
    for (unsigned i = a_count; i-- > 0;) {
        for (unsigned j = 0; j < b_count; j++) {
            if (!same_type(a[i].type, b[j].type) || a[i].start != b[j].start ||
                cause->costliest->data.root.indexed || cause->other->data.root.indexed)
                continue;
            bool is_array = a[i].type->kind == TYPE_ARRAY && a[i].type->element;
            cause->kind = is_array                    ? CAUSE_ELEMENTS
                          : is_user_record(a[i].type) ? CAUSE_MEMBERS
                                                      : CAUSE_UNKNOWN;
            cause->type = is_array ? a[i].type->element : a[i].type;
            cause->array = is_array ? a[i].type : NULL;
            return;
        }
    }
    /* Or two of a kind, a whole number of them apart. */
    if (a_count && b_count && same_type(a[0].type, b[0].type) && a[0].type->size &&
        !cause->costliest->data.root.variable &&
        (a[0].start - b[0].start) % (int64_t)a[0].type->size == 0) {
        cause->kind = a[0].start != b[0].start                                ? CAUSE_ELEMENTS
                      : is_user_record(a[0].type) && a[0].field != b[0].field ? CAUSE_MEMBERS
                                                                              : CAUSE_UNKNOWN;
        cause->type = a[0].type;
    }
}

struct cause cause_of(const struct reported_line *line) {
    struct cause cause = {.kind = CAUSE_UNKNOWN};
    choose_parties(line, &cause);
    if (!cause.other)
        return cause;
    const struct object *first = cause.costliest->object, *second = cause.other->object;
    const char *variable = cause.costliest->data.root.variable,
               *other_variable = cause.other->data.root.variable;
    if (first && second && first->kind == OBJECT_HEAP && second->kind == OBJECT_HEAP &&
        first->start != second->start)
        cause.kind = CAUSE_BLOCKS;
    else if (variable && other_variable && strcmp(variable, other_variable) != 0)
        cause.kind = CAUSE_VARIABLES;
    else
        compare_levels(&cause);
    return cause;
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
        if (type ? same_type(found->type, type) : is_user_record(found->type))
            return !access->data.root.indexed || found->field;
    }
    return false;
}

struct layout *layout_new(const struct reported_line *line, const struct reported_line *twin,
                          const struct cause *cause) {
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
    for (const struct reported_line *part = line; part; part = part == line ? twin : NULL) {
        EACH_POINTER (struct reported_access, access, part->accesses) {
            if (find_level(access, layout->type, &level))
                note_users(layout, access, level.start);
        }
    }
    return layout;
}

void layout_free(struct layout *layout) {
    if (layout)
        g_array_unref(layout->fields);
    g_free(layout);
}
