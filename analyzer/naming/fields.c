#include "analyzer/naming/fields.h"

#include "analyzer/model/each.h"

#define MOST_LISTED 4

static uint64_t end_of(const struct field *field) {
    return field->size || field->type->kind != TYPE_ARRAY ? field->offset + field->size
                                                          : UINT64_MAX;
}

static bool overlaps(const struct field *field, const struct path *path) {
    return field->offset < path->offset + path->size && end_of(field) > path->offset;
}

static bool holds(const struct field *field, const struct path *path) {
    return field->offset <= path->offset && path->offset + path->size <= end_of(field);
}

/* Whether the bytes are exactly one scalar in a union's member. */
static bool fits_exactly(const struct field *field, const struct path *path) {
    struct path inner = path_find(field->type, path->offset - field->offset, path->size);
    return holds(field, path) && inner.end->kind <= TYPE_POINTER && inner.end->size == path->size;
}

/* The one field that the bytes are in. In a union, that must also be the only one that they fit. */
static const struct field *only_field(const struct path *path) {
    const struct field *found = NULL;
    bool choosing = path->end->kind == TYPE_UNION && path->end->fields->len > 1;
    EACH_ELEMENT (struct field, field, path->end->fields) {
        if (!overlaps(field, path) ||
            (choosing && (path->end->library || !fits_exactly(field, path))))
            continue;
        if (found)
            return NULL;
        found = field;
    }
    return found && (holds(found, path) || found->bits) ? found : NULL;
}

static bool take_step(struct path *path, bool hidden) {
    const struct type *type = path->end;
    struct step step = {.from = type, .offset = path->offset};
    if (type->fields && (step.field = only_field(path))) {
        const char *name = step.field->name;
        step.hidden = type->library && (!name || *name == '_' || type->language == LANGUAGE_RUST);
        path->end = step.field->type;
        path->offset -= MIN(path->offset, step.field->offset);
    } else if (type->kind == TYPE_ARRAY && type->element && type->element->size &&
               path->offset % type->element->size + path->size <= type->element->size) {
        step.index = path->offset / type->element->size;
        step.hidden = hidden;
        path->end = type->element;
        path->offset %= type->element->size;
    } else {
        return false;
    }
    path->steps[path->length++] = step;
    return true;
}

/* An array in a library's private member is mere storage, unless it is a std::array's elements. */
static bool hides_arrays(const struct step *step) {
    return step->hidden && step->from->language != LANGUAGE_RUST &&
           !(step->field && step->field->name && strstr(step->field->name, "elems"));
}

struct path path_find(const struct type *type, uint64_t offset, uint64_t size) {
    struct path path = {.end = type, .offset = offset, .size = size};
    while (path.length < MOST_STEPS &&
           take_step(&path, path.length && hides_arrays(&path.steps[path.length - 1])))
        continue;
    return path;
}

/* A wide access, or one to bit-fields, covers several fields. */
static void append_covered_fields(GString *name, const struct path *path) {
    g_autoptr(GString) list = g_string_new("");
    unsigned count = 0;
    EACH_ELEMENT (struct field, field, path->end->fields) {
        if (!overlaps(field, path))
            continue;
        if (!field->name || ++count > MOST_LISTED)
            return;
        g_string_append_printf(list, "%s%s", count > 1 ? "," : "", field->name);
    }
    if (count)
        g_string_append_printf(name, count > 1 ? ".{%s}" : ".%s", list->str);
}

void path_append(GString *name, const struct path *path, bool indices) {
    for (const struct step *step = path->steps; step < path->steps + path->length; step++) {
        if (step->hidden || (step->field && !step->field->name))
            continue;
        if (step->field)
            g_string_append_printf(name, ".%s", step->field->name);
        else if (indices)
            g_string_append_printf(name, "[%lu]", step->index);
        else
            g_string_append(name, "[]");
    }
    const struct type *end = path->end;
    if (end->kind == TYPE_STRUCT && !end->library && path->size < end->size)
        append_covered_fields(name, path);
    else if (end->kind == TYPE_ARRAY && end->element && end->element->size && indices &&
             !(path->length && hides_arrays(&path->steps[path->length - 1])))
        g_string_append_printf(name, "[%lu..%lu]", path->offset / end->element->size,
                               (path->offset + path->size - 1) / end->element->size);
}

bool path_passes(const struct path *path, const struct type *type) {
    for (unsigned i = 0; i <= path->length; i++) {
        if (type_equal(path_level(path, i).from, type))
            return true;
    }
    return false;
}

const struct type *path_struct(const struct path *path) {
    for (unsigned i = 0; i <= path->length; i++) {
        if (is_user_record(path_level(path, i).from))
            return path_level(path, i).from;
    }
    return NULL;
}

bool path_is_plausible(const struct path *path) {
    const struct type *end = path->end;
    if (!end->fields)
        return end->kind == TYPE_ARRAY || path->offset + path->size <= end->size ||
               (path->length && path->steps[path->length - 1].field);
    bool starts_field = end->library || end->kind == TYPE_UNION;
    EACH_ELEMENT (struct field, field, end->fields)
        starts_field |= overlaps(field, path);
    return starts_field;
}
