#include "agent/base/dynamic_section.h"

#include <string.h>

uint64_t dynamic_value(const Elf64_Dyn *dynamic, int64_t tag) {
    while (dynamic->d_tag != DT_NULL && dynamic->d_tag != tag)
        dynamic++;
    return dynamic->d_tag == tag ? dynamic->d_un.d_val : 0;
}

static void *dynamic_pointer(const Elf64_Dyn *dynamic, int64_t tag, uintptr_t base) {
    uint64_t value = dynamic_value(dynamic, tag);
    return (void *)(value && value < base ? value + base : value);
}

bool dynamic_symbols_init(struct dynamic_symbols *table, const Elf64_Dyn *dynamic, uintptr_t base) {
    *table = (struct dynamic_symbols){dynamic_pointer(dynamic, DT_SYMTAB, base),
                                      dynamic_pointer(dynamic, DT_STRTAB, base),
                                      dynamic_pointer(dynamic, DT_GNU_HASH, base)};
    return table->symbols && table->names && table->gnu_hash;
}

Elf64_Sym *dynamic_symbols_find(const struct dynamic_symbols *table, const char *name) {
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    uint32_t bucket_count = table->gnu_hash[0], first_hashed = table->gnu_hash[1];
    const uint32_t *buckets = table->gnu_hash + 4 + 2 * (size_t)table->gnu_hash[2];
    const uint32_t *chains = buckets + bucket_count;
    for (uint32_t i = buckets[hash % bucket_count]; i >= first_hashed; i++) {
        if (strcmp(table->names + table->symbols[i].st_name, name) == 0)
            return &table->symbols[i];
        if (chains[i - first_hashed] & 1)
            break;
    }
    return NULL;
}
