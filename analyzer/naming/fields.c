#include "analyzer/naming/fields.h"

#include <dwarf.h>

#define DEEPEST_PATH 32
#define MOST_DIMENSIONS 8
#define MOST_LISTED 3

struct position {
    Dwarf_Die type;
    uint64_t offset, size;
    bool hidden; /* inside a library type's private member */
};

struct member {
    Dwarf_Die entry, type;
    uint64_t start, end;
};

static bool read_member(Dwarf_Die *entry, struct member *member) {
    int tag = dwarf_tag(entry);
    Dwarf_Attribute location;
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
        dwarf_hasattr(entry, DW_AT_declaration) || !entry_type(entry, &member->type))
        return false;
    member->entry = *entry;
    /* A virtual base has an expression here, because its place varies. */
    bool placed = dwarf_attr(entry, DW_AT_data_member_location, &location);
    member->start = entry_number(entry, DW_AT_data_member_location, placed ? UINT64_MAX : 0);
    if (member->start == UINT64_MAX)
        return false;
    uint64_t size = type_size(&member->type), bits = entry_number(entry, DW_AT_bit_size, 0);
    Dwarf_Die peeled = member->type;
    member->end =
        size || type_peel(&peeled) != DW_TAG_array_type ? member->start + size : UINT64_MAX;
    if (bits) {
        /* The older attribute counts from the top of the storage unit. */
        uint64_t from_top = entry_number(entry, DW_AT_bit_offset, 0);
        uint64_t bit =
            entry_number(entry, DW_AT_data_bit_offset,
                         (member->start + entry_number(entry, DW_AT_byte_size, size)) * CHAR_BIT -
                             from_top - bits);
        member->start = bit / CHAR_BIT;
        member->end = howmany(bit + bits, CHAR_BIT);
    }
    return true;
}

/* An empty base class has a size of one byte, but takes none. */
static bool has_data(Dwarf_Die type, unsigned depth) {
    int tag = type_peel(&type);
    if ((tag != DW_TAG_structure_type && tag != DW_TAG_class_type) ||
        dwarf_hasattr(&type, DW_AT_declaration))
        return true;
    struct member member;
    EACH_CHILD (child, &type) {
        if (dwarf_tag(&child) == DW_TAG_variant_part ||
            (read_member(&child, &member) && depth < DEEPEST_PATH &&
             has_data(member.type, depth + 1)))
            return true;
    }
    return false;
}

static unsigned find_members(struct position *at, struct member *found, unsigned capacity) {
    unsigned count = 0;
    struct member member;
    EACH_CHILD (child, &at->type) {
        if (!read_member(&child, &member) || member.start >= at->offset + at->size ||
            member.end <= at->offset || !has_data(member.type, 0))
            continue;
        /* A member may lie in the padding at the end of a base class. */
        if (count == 1 && dwarf_tag(&found[0].entry) == DW_TAG_inheritance &&
            member.start <= at->offset)
            count = 0;
        if (count < capacity)
            found[count] = member;
        count++;
    }
    return count;
}

/* Of a union's members, only one of just the access's size is a safe answer. */
static unsigned choose_union_member(const struct position *at, struct member *members,
                                    unsigned count) {
    unsigned exact = 0;
    for (unsigned i = 0; i < count; i++) {
        Dwarf_Die type = members[i].type;
        if (at->offset == 0 && members[i].end == at->size && type_peel(&type) != DW_TAG_array_type)
            members[exact++] = members[i];
    }
    return exact == 1;
}

static bool is_library_type(Dwarf_Die *type) {
    const char *file = entry_file(type, DW_AT_decl_file);
    if (file)
        return is_library_file(file);
    g_autofree char *name = entry_qualified_name(type);
    return name && (g_str_has_prefix(name, "core::") || g_str_has_prefix(name, "std::") ||
                    g_str_has_prefix(name, "alloc::"));
}

static void append_member_list(GString *name, struct member *members, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        if (!dwarf_diename(&members[i].entry))
            return;
    }
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(name, "%s%s", i ? "," : ".{", dwarf_diename(&members[i].entry));
    g_string_append_c(name, '}');
}

static bool enter_member(GString *name, struct position *at, bool is_union) {
    struct member members[16];
    unsigned count = find_members(at, members, COUNT_OF(members));
    bool library = is_library_type(&at->type);
    if (count > COUNT_OF(members))
        return false;
    if (is_union && count > 1)
        count = library ? 0 : choose_union_member(at, members, count);
    if (count > 1 && count <= MOST_LISTED && !library)
        append_member_list(name, members, count);
    if (count != 1)
        return false;

    const char *member_name = dwarf_diename(&members[0].entry);
    bool is_rust = !entry_file(&at->type, DW_AT_decl_file) && library;
    at->hidden = library && (!member_name || *member_name == '_' || is_rust);
    if (member_name && !at->hidden)
        g_string_append_printf(
            name, ".%s",
            member_name +
                (g_str_has_prefix(member_name, "__") && g_ascii_isdigit(member_name[2]) ? 2 : 0));
    /* std::array keeps its elements in a private member. */
    at->hidden &= !is_rust && !(member_name && strstr(member_name, "elems"));
    at->type = members[0].type;
    bool inside = at->offset >= members[0].start && at->offset + at->size <= members[0].end;
    at->offset -= members[0].start;
    return inside;
}

static bool enter_element(GString *name, struct position *at) {
    uint64_t lengths[MOST_DIMENSIONS];
    unsigned dimensions = 0;
    EACH_CHILD (range, &at->type) {
        if (dimensions == MOST_DIMENSIONS)
            return false;
        lengths[dimensions++] = entry_number(
            &range, DW_AT_count, entry_number(&range, DW_AT_upper_bound, UINT64_MAX) + 1);
    }
    if (at->hidden || !entry_type(&at->type, &at->type))
        return false;
    for (unsigned dimension = 0; dimension < dimensions; dimension++) {
        uint64_t stride = type_size(&at->type);
        for (unsigned inner = dimension + 1; inner < dimensions; inner++)
            stride *= lengths[inner];
        if (stride == 0)
            return false;
        uint64_t first = at->offset / stride, last = (at->offset + at->size - 1) / stride;
        if (first != last) {
            g_string_append_printf(name, "[%lu..%lu]", first, last);
            return false;
        }
        g_string_append_printf(name, "[%lu]", first);
        at->offset %= stride;
    }
    return true;
}

void append_field_path(GString *name, Dwarf_Die type, uint64_t offset, uint64_t size) {
    struct position at = {type, offset, size, false};
    for (int depth = 0; depth < DEEPEST_PATH; depth++) {
        int tag = type_peel(&at.type);
        bool is_record =
            tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
        if (is_record ? !enter_member(name, &at, tag == DW_TAG_union_type)
                      : tag != DW_TAG_array_type || !enter_element(name, &at))
            return;
    }
}
