#include "analyzer/naming/kernel_symbols.h"

#include "analyzer/model/each.h"
#include "common/system/files.h"

#include <stdlib.h>

struct kernel_symbols {
    char *text;
    GArray *all; /* struct symbol, by address */
};

static bool is_running(const char *build_id) {
    char notes[KIB];
    ssize_t size = file_read("/sys/kernel/notes", notes, sizeof notes);
    g_autofree char *digits = hexadecimal((struct bytes){notes, (uint64_t)MAX(size, 0)});
    return *build_id && strstr(digits, build_id);
}

struct kernel_symbols *kernel_symbols_load(const char *build_id) {
    char *text;
    if (!is_running(build_id) || !g_file_get_contents("/proc/kallsyms", &text, NULL, NULL))
        return NULL;
    struct kernel_symbols *symbols = g_new(struct kernel_symbols, 1);
    *symbols = (struct kernel_symbols){text, NEW_ARRAY(struct symbol)};
    uint64_t base = 0;
    struct symbol last = {0};
    /* A line is "ADDRESS KIND NAME". The kernel's own come first, in order, and modules' have a
     * tab. */
    for (char *line, *rest; (line = strsep(&text, "\n")) && !strchr(line, '\t');) {
        uint64_t address = strtoull(line, &rest, 16);
        if (strlen(rest) < sizeof " t " || address < base + last.start)
            continue;
        base = strcmp(rest, " T _text") == 0 ? address : base;
        last.size = address - base - last.start;
        if (last.name && last.size)
            g_array_append_val(symbols->all, last);
        if (base)
            last = (struct symbol){g_ascii_tolower(rest[1]) == 't' ? rest + strlen(" t ") : NULL,
                                   address - base, 0};
    }
    return symbols;
}

void kernel_symbols_free(struct kernel_symbols *symbols) {
    g_free(symbols->text);
    g_array_unref(symbols->all);
    g_free(symbols);
}

static int compare_with_address(const void *key, const void *element) {
    uint64_t address = *(const uint64_t *)key;
    const struct symbol *symbol = element;
    return address < symbol->start ? -1 : address - symbol->start >= symbol->size;
}

bool kernel_symbol_at(const struct kernel_symbols *symbols, uint64_t address,
                      struct symbol *symbol) {
    const struct symbol *found = symbols->all->len
                                     ? bsearch(&address, symbols->all->data, symbols->all->len,
                                               sizeof *found, compare_with_address)
                                     : NULL;
    if (found)
        *symbol = *found;
    return found;
}
