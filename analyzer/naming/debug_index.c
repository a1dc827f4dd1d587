#include "analyzer/naming/debug_index.h"

#include "analyzer/model/each.h"
#include "analyzer/naming/entries.h"

#include <dwarf.h>

#define DEEPEST_NESTING 64

struct range {
    uint64_t start, end;
    Dwarf_Die entry;
    struct unit *unit;
};

struct unit {
    Dwarf_Die skeleton, entry; /* these differ with split DWARF */
    GArray *functions, *variables;
};

struct debug_index {
    GPtrArray *units;
    GArray *unit_ranges;
};

static gint compare_starts(gconstpointer a, gconstpointer b) {
    return COMPARE(((const struct range *)a)->start, ((const struct range *)b)->start);
}

static int compare_with_address(const void *key, const void *element) {
    uint64_t address = *(const uint64_t *)key;
    const struct range *range = element;
    return address < range->start ? -1 : address >= range->end;
}

static struct range *range_at(GArray *ranges, uint64_t address) {
    return ranges->len ? bsearch(&address, ranges->data, ranges->len, sizeof(struct range),
                                 compare_with_address)
                       : NULL;
}

/* Code that the linker discarded is left at address 0. */
static void add_code_ranges(GArray *ranges, Dwarf_Die *entry, struct unit *unit) {
    Dwarf_Addr base;
    struct range range = {.entry = *entry, .unit = unit};
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &range.start, &range.end)) > 0;) {
        if (range.start > 1 && range.start < range.end)
            g_array_append_val(ranges, range);
    }
}

static void unit_free(gpointer data) {
    struct unit *unit = data;
    g_clear_pointer(&unit->functions, g_array_unref);
    g_clear_pointer(&unit->variables, g_array_unref);
    g_free(unit);
}

struct debug_index *debug_index_new(Dwarf *dwarf) {
    struct debug_index *index = g_new(struct debug_index, 1);
    *index =
        (struct debug_index){g_ptr_array_new_with_free_func(unit_free), NEW_ARRAY(struct range)};
    Dwarf_Die entry, split;
    uint8_t type;
    for (Dwarf_CU *next = NULL;
         dwarf_get_units(dwarf, next, &next, NULL, &type, &entry, &split) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        struct unit *unit = g_new0(struct unit, 1);
        unit->skeleton = entry;
        unit->entry = type == DW_UT_skeleton && split.cu ? split : entry;
        g_ptr_array_add(index->units, unit);
        add_code_ranges(index->unit_ranges, &entry, unit);
    }
    g_array_sort(index->unit_ranges, compare_starts);
    return index;
}

void debug_index_free(struct debug_index *index) {
    g_ptr_array_unref(index->units);
    g_array_unref(index->unit_ranges);
    g_free(index);
}

static void add_variable(struct unit *unit, Dwarf_Die *entry) {
    struct range range = {.entry = *entry};
    Dwarf_Die type;
    if (!entry_static_address(entry, &range.start) || !range.start || !entry_type(entry, &type))
        return;
    range.end = range.start + type_size(&type);
    if (range.end > range.start)
        g_array_append_val(unit->variables, range);
}

static void index_children(struct unit *unit, Dwarf_Die *parent, unsigned depth) {
    EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram)
            add_code_ranges(unit->functions, &child, unit);
        if (tag == DW_TAG_variable)
            add_variable(unit, &child);
        else if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_enumeration_type &&
                 depth < DEEPEST_NESTING)
            index_children(unit, &child, depth + 1);
    }
}

static struct unit *indexed(struct unit *unit) {
    if (!unit->functions) {
        unit->functions = NEW_ARRAY(struct range);
        unit->variables = NEW_ARRAY(struct range);
        index_children(unit, &unit->entry, 0);
        g_array_sort(unit->functions, compare_starts);
        g_array_sort(unit->variables, compare_starts);
    }
    return unit;
}

Dwarf_Line *debug_index_line(struct debug_index *index, uint64_t pc) {
    struct range *range = range_at(index->unit_ranges, pc);
    return range ? dwarf_getsrc_die(&range->unit->skeleton, pc) : NULL;
}

static bool find_inner_scope(Dwarf_Die *scope, uint64_t pc) {
    EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(&child, pc) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

GArray *debug_index_scopes(struct debug_index *index, uint64_t pc) {
    GArray *scopes = NEW_ARRAY(Dwarf_Die);
    struct range *unit = range_at(index->unit_ranges, pc);
    struct range *function = unit ? range_at(indexed(unit->unit)->functions, pc) : NULL;
    if (!function)
        return scopes;
    Dwarf_Die scope = function->entry;
    do
        g_array_append_val(scopes, scope);
    while (find_inner_scope(&scope, pc));
    return scopes;
}

bool debug_index_variable(struct debug_index *index, uint64_t address, uint64_t hint,
                          Dwarf_Die *variable, uint64_t *start) {
    struct range *hinted = range_at(index->unit_ranges, hint);
    struct range *found = hinted ? range_at(indexed(hinted->unit)->variables, address) : NULL;
    for (guint i = 0; !found && i < index->units->len; i++)
        found = range_at(indexed(index->units->pdata[i])->variables, address);
    if (found) {
        *variable = found->entry;
        *start = found->start;
    }
    return found;
}
