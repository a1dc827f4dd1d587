#include "analyzer/naming/entries.h"

#include <dwarf.h>
#include <glib.h>

#define LONGEST_CHAIN 16

uint64_t entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t fallback) {
    Dwarf_Attribute found;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), &value) == 0 ? value
                                                                                        : fallback;
}

static bool follow(Dwarf_Die *entry, unsigned attribute, Dwarf_Die *target) {
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr(entry, attribute, &found), target) != NULL;
}

bool entry_type(Dwarf_Die *entry, Dwarf_Die *type) {
    Dwarf_Attribute found;
    if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &found), type))
        return false;
    follow(type, DW_AT_signature, type);
    return true;
}

int type_peel(Dwarf_Die *type) {
    if (dwarf_peel_type(type, type) != 0)
        return 0;
    follow(type, DW_AT_signature, type);
    return dwarf_tag(type);
}

uint64_t type_size(Dwarf_Die *type) {
    Dwarf_Word size;
    return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

bool entry_static_address(Dwarf_Die *variable, uint64_t *address) {
    Dwarf_Attribute location, indexed;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operations, &count) != 0 || count != 1)
        return false;
    *address = operations->number;
    if (operations->atom == DW_OP_addrx || operations->atom == DW_OP_GNU_addr_index)
        return dwarf_getlocation_attr(&location, operations, &indexed) == 0 &&
               dwarf_formaddr(&indexed, address) == 0;
    return operations->atom == DW_OP_addr;
}

/* Not dwarf_decl_file(), which takes DWARF 5's file 0 for "none". */
const char *entry_file(Dwarf_Die *entry, unsigned attribute) {
    Dwarf_Attribute found;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    size_t count;
    if (dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), &number) != 0 ||
        !dwarf_cu_die(found.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (number == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, &count) != 0 ||
        number >= count)
        return NULL;
    return dwarf_filesrc(files, number, NULL, NULL);
}

static Dwarf_Die declaration_of(Dwarf_Die entry) {
    for (int step = 0; step < LONGEST_CHAIN && (follow(&entry, DW_AT_abstract_origin, &entry) ||
                                                follow(&entry, DW_AT_specification, &entry));
         step++)
        continue;
    return entry;
}

static bool is_record(int tag) {
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

char *entry_qualified_name(Dwarf_Die *entry) {
    Dwarf_Die declaration = declaration_of(*entry), *scopes = NULL;
    const char *own = dwarf_diename(entry);
    if (!own)
        return NULL;
    GString *name = g_string_new(own);
    int count = dwarf_getscopes_die(&declaration, &scopes);
    for (int i = 1; i < count; i++) {
        int tag = dwarf_tag(&scopes[i]);
        const char *outer = dwarf_diename(&scopes[i]);
        if (is_record(tag) && (!outer || *outer == '<') &&
            g_str_has_prefix(name->str, "operator()"))
            g_string_assign(name, "{lambda}");
        else if (outer && (is_record(tag) || tag == DW_TAG_namespace ||
                           (tag == DW_TAG_subprogram && *name->str == '{')))
            g_string_prepend(g_string_prepend(name, "::"), outer);
    }
    free(scopes);
    return g_string_free(name, FALSE);
}

const char *entry_users_name(Dwarf_Die *variable) {
    const char *name = dwarf_diename(variable);
    bool is_users = name && !g_str_has_prefix(name, "__") &&
                    !dwarf_hasattr_integrate(variable, DW_AT_artificial) &&
                    !is_library_file(entry_file(variable, DW_AT_decl_file));
    return is_users ? name : NULL;
}

bool is_library_file(const char *path) {
    static const char *const parts[] = {"/include/c++/", "/usr/include/", "/lib/gcc/",
                                        "/lib/clang/",   "/rustc/",       "/lib/rustlib/"};
    for (size_t i = 0; path && i < COUNT_OF(parts); i++) {
        if (strstr(path, parts[i]))
            return true;
    }
    return false;
}
