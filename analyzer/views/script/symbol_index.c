#include "analyzer/views/script/symbol_index.h"

#include "analyzer/model/each.h"

struct entry {
    const char *name;
    uint64_t start;
    uint32_t size, rank;
};

struct symbol_index {
    Dwfl *session;                 /* may be NULL */
    const struct binary *fallback; /* NULL if `session` has the file */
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

/* The namer's binary would inflate and index the debug information, which takes longer than all
 * the samples do. It is left the files whose build id does not vouch for them. */
static Dwfl_Module *open_for_symbols(struct symbol_index *index, const struct module *module) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    if (!*module->build_id || !module->file || !g_file_test(module->file, G_FILE_TEST_IS_REGULAR))
        return NULL;
    index->session = dwfl_begin(&callbacks);
    Dwfl_Module *file = dwfl_report_elf(index->session, module->path, module->file, -1, 0, true);
    dwfl_report_end(index->session, NULL, NULL);
    const unsigned char *bits;
    GElf_Addr address;
    int size = file ? dwfl_module_build_id(file, &bits, &address) : 0;
    g_autofree char *build_id = size > 0 ? hexadecimal((struct bytes){bits, (uint64_t)size}) : NULL;
    return g_strcmp0(build_id, module->build_id) == 0 ? file : NULL;
}

struct symbol_index *symbol_index_new(struct namer *namer, const struct module *module,
                                      uint64_t location) {
    struct symbol_index *index = g_new0(struct symbol_index, 1);
    index->entries = NEW_ARRAY(struct entry);
    Dwfl_Module *file = open_for_symbols(index, module);
    if (!file) {
        index->fallback = namer_binary(namer, location);
        file = index->fallback->file;
    }
    int count = file ? dwfl_module_getsymtab(file) : 0;
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(file, i, &symbol, &start, NULL, NULL, NULL);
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
    dwfl_end(index->session);
    g_free(index);
}

bool symbol_index_find(const struct symbol_index *index, uint64_t address, struct symbol *symbol) {
    if (index->fallback && index->fallback->kernel)
        return binary_symbol_at(index->fallback, address, symbol);
    if (!index->entries->len)
        return false;
    const struct entry *entry = &g_array_index(index->entries, struct entry, 0);
    for (guint count = index->entries->len; count > 1; count -= count / 2)
        entry = entry[count / 2].start <= address ? entry + count / 2 : entry;
    if (address - entry->start >= entry->size)
        return false;
    *symbol = (struct symbol){entry->name, entry->start, entry->size};
    return true;
}
