#include "analyzer/naming/types.h"

#include "analyzer/model/each.h"

#include <dwarf.h>

#define DEEPEST_TYPE 48
#define MOST_DIMENSIONS 8

struct type_table {
    GHashTable *by_entry, *arrays;
    GPtrArray *all;
    GStringChunk *names;
    unsigned depth;
};

static void type_free(gpointer data) {
    g_clear_pointer(&((struct type *)data)->fields, g_array_unref);
    g_free(data);
}

struct type_table *type_table_new(void) {
    struct type_table *table = g_new(struct type_table, 1);
    *table = (struct type_table){g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                                 g_ptr_array_new_with_free_func(type_free),
                                 g_string_chunk_new(4 * KIB), 0};
    return table;
}

void type_table_free(struct type_table *table) {
    g_hash_table_unref(table->by_entry);
    g_hash_table_unref(table->arrays);
    g_ptr_array_unref(table->all);
    g_string_chunk_free(table->names);
    g_free(table);
}

struct source_place place_of_entry(Dwarf_Die *entry) {
    return (struct source_place){entry_file(entry, DW_AT_decl_file),
                                 (unsigned)entry_number(entry, DW_AT_decl_line, 0)};
}

static enum language language_of(Dwarf_Die *entry) {
    Dwarf_Die unit;
    int language = dwarf_diecu(entry, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    bool is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
                language == DW_LANG_C11;
    return language == DW_LANG_Rust ? LANGUAGE_RUST
           : is_c || language < 0   ? LANGUAGE_C
                                    : LANGUAGE_CXX;
}

static const char *keep(struct type_table *table, char *name) {
    const char *kept = name ? g_string_chunk_insert_const(table->names, name) : NULL;
    g_free(name);
    return kept;
}

/* How the type of an entry is written in a declaration, less any array bounds. */
static char *spell_type_of(Dwarf_Die *entry, unsigned depth) {
    Dwarf_Die type;
    if (depth > DEEPEST_TYPE || !entry_type(entry, &type))
        return g_strdup("void");
    int tag = dwarf_tag(&type);
    const char *name = dwarf_diename(&type);
    const char *keyword = language_of(&type) != LANGUAGE_C && name                   ? ""
                          : tag == DW_TAG_structure_type || tag == DW_TAG_class_type ? "struct "
                          : tag == DW_TAG_union_type                                 ? "union "
                          : tag == DW_TAG_enumeration_type                           ? "enum "
                                                                                     : "";
    if (name || *keyword)
        return g_strconcat(keyword, name ? name : "{...}", NULL);
    g_autofree char *inner = spell_type_of(&type, depth + 1);
    const char *before = tag == DW_TAG_const_type      ? "const "
                         : tag == DW_TAG_volatile_type ? "volatile "
                         : tag == DW_TAG_atomic_type   ? "_Atomic "
                                                       : "";
    const char *after = tag == DW_TAG_pointer_type      ? " *"
                        : tag == DW_TAG_reference_type  ? " &"
                        : tag == DW_TAG_subroutine_type ? " (...)"
                                                        : "";
    if (*before && g_str_has_suffix(inner, "*"))
        return g_strchomp(g_strconcat(inner, before, NULL));
    return g_strconcat(g_str_has_prefix(inner, before) ? "" : before, inner,
                       after + (*after && g_str_has_suffix(inner, "*")), NULL);
}

static bool read_field(struct type_table *table, Dwarf_Die *entry, struct field *field) {
    int tag = dwarf_tag(entry);
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
        dwarf_hasattr(entry, DW_AT_declaration))
        return false;
    /* A virtual base has an expression here, because its place varies. */
    uint64_t offset =
        entry_number(entry, DW_AT_data_member_location,
                     dwarf_hasattr(entry, DW_AT_data_member_location) ? UINT64_MAX : 0);
    const struct type *type = type_of(table, entry);
    /* An empty base class has a size of one byte, but takes none. */
    if (offset == UINT64_MAX || !type || (type->fields && !type->fields->len && type->size <= 1))
        return false;
    *field = (struct field){.name = dwarf_diename(entry),
                            .type = type,
                            .type_name = keep(table, spell_type_of(entry, 0)),
                            .offset = offset,
                            .size = type->size,
                            .bits = (unsigned)entry_number(entry, DW_AT_bit_size, 0),
                            .is_base = tag == DW_TAG_inheritance,
                            .place = place_of_entry(entry)};
    /* Rust calls the fields of a tuple __0, __1 and so on. */
    if (field->name && g_str_has_prefix(field->name, "__") && g_ascii_isdigit(field->name[2]))
        field->name += 2;
    if (field->bits) {
        /* The older attribute counts from the top of the storage unit. */
        uint64_t unit_end = (offset + entry_number(entry, DW_AT_byte_size, type->size)) * CHAR_BIT;
        uint64_t bit =
            entry_number(entry, DW_AT_data_bit_offset,
                         unit_end - entry_number(entry, DW_AT_bit_offset, 0) - field->bits);
        field->offset = bit / CHAR_BIT;
        field->size = howmany(bit + field->bits, CHAR_BIT) - field->offset;
    }
    return true;
}

static gint compare_offsets(gconstpointer a, gconstpointer b) {
    return COMPARE(((const struct field *)a)->offset, ((const struct field *)b)->offset);
}

static void read_record(struct type_table *table, struct type *type, Dwarf_Die *declared) {
    int tag = dwarf_tag(&type->entry);
    type->kind = tag == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
    g_autofree char *name = entry_qualified_name(&type->entry);
    const char *keyword = tag == DW_TAG_union_type   ? "union"
                          : tag == DW_TAG_class_type ? "class"
                                                     : "struct";
    if (name && *name != '<')
        type->name = keep(table, g_strdup_printf("%s %s", keyword, name));
    else if (dwarf_tag(declared) == DW_TAG_typedef)
        type->name = dwarf_diename(declared);
    type->library = type->place.file ? is_library_file(type->place.file)
                                     : name && (g_str_has_prefix(name, "core::") ||
                                                g_str_has_prefix(name, "std::") ||
                                                g_str_has_prefix(name, "alloc::") || *name == '&');
    GArray *fields = NEW_ARRAY(struct field);
    struct field field;
    EACH_CHILD (child, &type->entry) {
        if (read_field(table, &child, &field))
            g_array_append_val(fields, field);
        type->has_virtual_base |=
            dwarf_tag(&child) == DW_TAG_inheritance && dwarf_hasattr(&child, DW_AT_virtuality);
    }
    g_array_sort(fields, compare_offsets);
    /* A member may lie in the padding at the end of a base class. */
    for (guint i = 1; i < fields->len; i++) {
        struct field *base = &g_array_index(fields, struct field, i - 1);
        if (base->is_base)
            base->size = MIN(base->size, base[1].offset - base->offset);
    }
    type->fields = fields;
}

static struct type *new_type(struct type_table *table, struct type type) {
    g_ptr_array_add(table->all, g_memdup2(&type, sizeof type));
    return table->all->pdata[table->all->len - 1];
}

/* Each dimension becomes a type of its own. */
static void read_array(struct type_table *table, struct type *type) {
    uint64_t lengths[MOST_DIMENSIONS];
    unsigned count = 0;
    EACH_CHILD (range, &type->entry) {
        if (count == MOST_DIMENSIONS)
            return;
        lengths[count++] = entry_number(&range, DW_AT_count,
                                        entry_number(&range, DW_AT_upper_bound, UINT64_MAX) + 1);
    }
    type->kind = TYPE_ARRAY;
    type->element = type_of(table, &type->entry);
    while (type->element && count-- > 0) {
        type->size = type->element->size * lengths[count];
        if (count)
            type->element = new_type(table, *type);
    }
}

const struct type *type_of(struct type_table *table, Dwarf_Die *entry) {
    Dwarf_Die declared, peeled;
    if (!entry_type(entry, &declared))
        return NULL;
    while (dwarf_tag(&declared) == DW_TAG_const_type ||
           dwarf_tag(&declared) == DW_TAG_volatile_type) {
        if (!entry_type(&declared, &declared) || dwarf_peel_type(&declared, &peeled) < 0)
            return NULL;
    }
    peeled = declared;
    int tag = type_peel(&peeled);
    struct type *type = tag ? g_hash_table_lookup(table->by_entry, peeled.addr) : NULL;
    if (!tag || type || table->depth > DEEPEST_TYPE)
        return type;

    type = new_type(table, (struct type){.size = type_size(&peeled),
                                         .language = language_of(&peeled),
                                         .place = place_of_entry(&peeled),
                                         .entry = peeled});
    table->depth++;
    if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type) {
        read_record(table, type, &declared);
    } else if (tag == DW_TAG_array_type) {
        read_array(table, type);
    } else {
        type->name = keep(table, spell_type_of(entry, 0));
        if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
            tag == DW_TAG_rvalue_reference_type)
            type->kind = TYPE_POINTER;
    }
    table->depth--;
    g_hash_table_insert(table->by_entry, peeled.addr, type);
    return type;
}

const struct type *type_pointee(struct type_table *table, const struct type *pointer) {
    Dwarf_Die entry = pointer->entry;
    return type_of(table, &entry);
}

const struct type *type_array_of(struct type_table *table, const struct type *element,
                                 uint64_t length) {
    struct type *array = g_hash_table_lookup(table->arrays, element);
    if (!array || array->size != element->size * length) {
        array = new_type(table, (struct type){.kind = TYPE_ARRAY,
                                              .size = element->size * length,
                                              .language = element->language,
                                              .element = element});
        g_hash_table_insert(table->arrays, (gpointer)element, array);
    }
    return array;
}

bool type_is_open_ended(const struct type *type) {
    while (type->fields && type->fields->len)
        type = g_array_index(type->fields, struct field, type->fields->len - 1).type;
    return type->kind == TYPE_ARRAY && !type->size;
}

bool type_equal(const struct type *a, const struct type *b) {
    return a == b ||
           (a->kind == b->kind && a->size == b->size && a->name == b->name &&
            (a->name || (a->element && b->element && type_equal(a->element, b->element))));
}
