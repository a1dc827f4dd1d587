#include "analyzer/naming/symbol_table.h"

#include "analyzer/model/each.h"

struct entry {
    struct symbol symbol;
    uint64_t reach; /* the furthest end of this symbol and those before it */
    uint8_t binding, type;
};

struct symbol_table {
    GArray *entries;
};

static gint compare_starts(gconstpointer a, gconstpointer b) {
    return COMPARE(((const struct entry *)a)->symbol.start,
                   ((const struct entry *)b)->symbol.start);
}

struct symbol_table *symbol_table_new(Dwfl_Module *file) {
    struct symbol_table *table = g_new(struct symbol_table, 1);
    table->entries = NEW_ARRAY(struct entry);
    for (int i = 1, count = dwfl_module_getsymtab(file); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        GElf_Word section; /* all ones for a section that is never loaded */
        const char *name = dwfl_module_getsym_info(file, i, &symbol, &start, &section, NULL, NULL);
        if (!name || !*name || !symbol.st_size || section == SHN_UNDEF || section == UINT32_MAX)
            continue;
        struct entry entry = {{name, start, symbol.st_size},
                              .binding = GELF_ST_BIND(symbol.st_info),
                              .type = GELF_ST_TYPE(symbol.st_info)};
        if (entry.type != STT_TLS && entry.type != STT_SECTION && entry.type != STT_FILE)
            g_array_append_val(table->entries, entry);
    }
    g_array_sort(table->entries, compare_starts); /* stable, so aliases keep the file's order */
    uint64_t reach = 0;
    EACH_ELEMENT (struct entry, entry, table->entries)
        entry->reach = reach = MAX(reach, entry->symbol.start + entry->symbol.size);
    return table;
}

void symbol_table_free(struct symbol_table *table) {
    g_array_unref(table->entries);
    g_free(table);
}

/* Whether to take a symbol over one that comes later in the table, or over none. */
typedef bool preference(const struct entry *entry, const struct entry *later);

static bool find(const struct symbol_table *table, uint64_t address, preference *prefer,
                 struct symbol *symbol) {
    const struct entry *entries = (const void *)table->entries->data, *best = NULL;
    guint end = 0;
    for (guint high = table->entries->len; end < high;) {
        guint middle = (end + high) / 2;
        if (entries[middle].symbol.start <= address)
            end = middle + 1;
        else
            high = middle;
    }
    for (guint i = end; i-- > 0 && entries[i].reach > address;) {
        if (address - entries[i].symbol.start < entries[i].symbol.size && prefer(&entries[i], best))
            best = &entries[i];
    }
    if (best)
        *symbol = best->symbol;
    return best;
}

static int visibility(const struct entry *entry) {
    return (entry->binding != STB_LOCAL) + (entry->binding == STB_GLOBAL);
}

static bool is_more_visible(const struct entry *entry, const struct entry *later) {
    if (!later || visibility(entry) != visibility(later))
        return !later || visibility(entry) > visibility(later);
    return entry->symbol.start == later->symbol.start && entry->symbol.size <= later->symbol.size;
}

bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct symbol *symbol) {
    return find(table, address, is_more_visible, symbol);
}

/* Of a function's names, the exported one with the fewest underscores is the one people know. */
static bool is_better_known(const struct entry *entry, const struct entry *later) {
    if (entry->type == STT_OBJECT || !later)
        return entry->type != STT_OBJECT;
    if (entry->symbol.start != later->symbol.start)
        return false;
    if (entry->binding != later->binding)
        return entry->binding == STB_GLOBAL || later->binding == STB_WEAK;
    return strspn(entry->symbol.name, "_") < strspn(later->symbol.name, "_");
}

bool symbol_table_find_function(const struct symbol_table *table, uint64_t address,
                                struct symbol *symbol) {
    return find(table, address, is_better_known, symbol);
}
