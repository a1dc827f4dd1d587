#include "analyzer/views/script/symbol_index.h"

#include "analyzer/model/each.h"

struct entry {
    const char *name;
    uint64_t start;
    uint32_t size, rank;
};

struct symbol_index {
    const struct binary *binary;
    GArray *entries;
};

/* Of a function's names, the exported one with the fewest underscores is the one people know. */
static uint32_t rank_of(const GElf_Sym *symbol, const char *name) {
    unsigned binding = GELF_ST_BIND(symbol->st_info);
    return (binding == STB_GLOBAL ? 0U
            : binding == STB_WEAK ? 2U
                                  : 1U)
               << 16 |
           (uint32_t)MIN(strspn(name, "_"), UINT16_MAX);
}

static gint compare_entries(gconstpointer first, gconstpointer second) {
    const struct entry *a = first, *b = second;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->rank, a->rank);
}

struct symbol_index *symbol_index_new(const struct binary *binary) {
    struct symbol_index *index = g_new(struct symbol_index, 1);
    *index = (struct symbol_index){binary, NEW_ARRAY(struct entry)};
    int count = binary->file ? dwfl_module_getsymtab(binary->file) : 0;
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(binary->file, i, &symbol, &start, NULL, NULL, NULL);
        if (!name || !*name || !symbol.st_size || symbol.st_shndx == SHN_UNDEF ||
            GELF_ST_TYPE(symbol.st_info) == STT_OBJECT || GELF_ST_TYPE(symbol.st_info) == STT_TLS)
            continue;
        struct entry entry = {name, start, (uint32_t)MIN(symbol.st_size, UINT32_MAX),
                              rank_of(&symbol, name)};
        g_array_append_val(index->entries, entry);
    }
    g_array_sort(index->entries, compare_entries);
    return index;
}

void symbol_index_free(struct symbol_index *index) {
    g_array_unref(index->entries);
    g_free(index);
}

bool symbol_index_find(const struct symbol_index *index, uint64_t address, struct symbol *symbol) {
    if (!index->binary->file)
        return binary_symbol_at(index->binary, address, symbol);
    guint low = 0, high = index->entries->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(index->entries, struct entry, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct entry *entry = low ? &g_array_index(index->entries, struct entry, low - 1) : NULL;
    if (!entry || address - entry->start >= entry->size)
        return false;
    *symbol = (struct symbol){entry->name, entry->start, entry->size};
    return true;
}
