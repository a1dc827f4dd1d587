#include "analyzer/findings/layout.h"

#include "analyzer/findings/levels.h"
#include "analyzer/model/each.h"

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
