#include "analyzer/naming/spelling.h"

#include "analyzer/model/each.h"

/* Whether code adds a register to reach some part of it. */
static bool has_indexed_part(const struct type *type) {
    if (type->has_virtual_base)
        return true;
    if (!type->fields || type->kind == TYPE_UNION)
        return type->kind == TYPE_ARRAY;
    EACH_ELEMENT (struct field, field, type->fields) {
        if (has_indexed_part(field->type))
            return true;
    }
    return false;
}

static bool enters_array(const struct path *path) {
    for (unsigned i = 0; i < path->length; i++) {
        if (!path->steps[i].field)
            return true;
    }
    return path->end->kind == TYPE_ARRAY;
}

bool pointer_path(const struct pointer *pointer, uint64_t size, struct path *path) {
    const struct type *type = pointer->type;
    if (!type)
        return false;
    int64_t offset = pointer->offset, whole = (int64_t)type->size;
    /* Beyond a struct may lie its neighbour in an array, but also its container or a derived class.
     */
    if (whole && !pointer->variable && (pointer->indexed || !type->fields) &&
        !type_is_open_ended(type))
        offset = (offset % whole + whole) % whole;
    if (offset < 0 || (offset >= whole && !type_is_open_ended(type)))
        return false;
    *path = path_find(type, (uint64_t)offset, size);
    /* Compilers fold the offset of an array into its index, and the rest then leads to another
     * field. */
    return path_is_plausible(path) &&
           (!pointer->indexed || (pointer->whole_steps && !pointer->variable) ||
            enters_array(path) || !(pointer->variable || has_indexed_part(type)));
}

static bool is_reference_count(const struct path *path, const struct type *type) {
    return type->name && type->library && path->length && path->steps[0].offset < 2 * WORD_SIZE &&
           (strstr(type->name, "::_Sp_counted_") || strstr(type->name, "::__shared_") ||
            strstr(type->name, "::ArcInner<"));
}

const char *spell_pointer(struct namer *namer, const struct pointer *pointer,
                          const struct path *path, bool indices) {
    const struct type *type = pointer->type;
    g_autoptr(GString) fields = g_string_new("");
    path_append(fields, path, indices);
    if (pointer->variable)
        return NAMER_PRINT(namer, "%s%s", pointer->variable, fields->str);
    if (is_reference_count(path, type))
        return pointer->holder ? NAMER_PRINT(namer, "the reference count of %s", pointer->holder)
                               : "a shared pointer's reference count";

    /* The first of the user's own structs on the way, which may lie inside a library's node. */
    for (unsigned i = 0; i <= path->length; i++) {
        const struct type *record = path_level(path, i).from;
        if (!is_user_record(record) || !record->name)
            continue;
        struct path rest = path_find(record, path_level(path, i).offset, path->size);
        g_string_truncate(fields, 0);
        path_append(fields, &rest, indices);
        return fields->len ? NAMER_PRINT(namer, "%s::%s", record->name, fields->str + 1)
                           : record->name;
    }
    /* A lambda's captures are the fields of a struct without a name. */
    if (!pointer->holder)
        return is_user_record(type) && fields->len
                   ? NAMER_PRINT(namer, "%s",
                                 fields->str + 1 + (g_str_has_prefix(fields->str, ".__") ? 2 : 0))
                   : NULL;
    if (type->kind == TYPE_ARRAY)
        return NAMER_PRINT(namer, "%s%s", pointer->holder, fields->str);
    if (pointer->indexed || pointer->offset < 0 || (uint64_t)pointer->offset >= type->size)
        return NAMER_PRINT(namer, "%s[]%s", pointer->holder, fields->str);
    return *fields->str == '.' ? NAMER_PRINT(namer, "%s->%s", pointer->holder, fields->str + 1)
                               : NAMER_PRINT(namer, "*%s%s", pointer->holder, fields->str);
}
