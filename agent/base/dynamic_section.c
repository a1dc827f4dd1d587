#include "agent/base/dynamic_section.h"

#define OLD_VERSION 0x8000

uint64_t dynamic_value(const Elf64_Dyn *dynamic, int64_t tag) {
    while (dynamic->d_tag != DT_NULL && dynamic->d_tag != tag)
        dynamic++;
    return dynamic->d_tag == tag ? dynamic->d_un.d_val : 0;
}

void *dynamic_pointer(const Elf64_Dyn *dynamic, int64_t tag, uintptr_t base) {
    uint64_t value = dynamic_value(dynamic, tag);
    return (void *)(value && value < base ? value + base : value);
}

bool dynamic_symbols_init(struct dynamic_symbols *table, const Elf64_Dyn *dynamic, uintptr_t base) {
    table->symbols = dynamic_pointer(dynamic, DT_SYMTAB, base);
    table->names = dynamic_pointer(dynamic, DT_STRTAB, base);
    table->gnu_hash = dynamic_pointer(dynamic, DT_GNU_HASH, base);
    table->hash = dynamic_pointer(dynamic, DT_HASH, base);
    table->versions = dynamic_pointer(dynamic, DT_VERSYM, base);
    return table->symbols && table->names && (table->gnu_hash || table->hash);
}

/* Not strcmp(), since this finds libc's functions before they can be called. */
static bool same_name(const char *a, const char *b) {
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

static bool defines(const struct dynamic_symbols *table, uint32_t index, const char *name) {
    return table->symbols[index].st_shndx != SHN_UNDEF &&
           !(table->versions && (table->versions[index] & OLD_VERSION)) &&
           same_name(table->names + table->symbols[index].st_name, name);
}

/* Few libraries have only the older table, so it serves just to count the symbols. */
static Elf64_Sym *find_by_scan(const struct dynamic_symbols *table, const char *name) {
    for (uint32_t i = 1; i < table->hash[1]; i++) {
        if (defines(table, i, name))
            return &table->symbols[i];
    }
    return NULL;
}

Elf64_Sym *dynamic_symbols_find(const struct dynamic_symbols *table, const char *name) {
    if (!table->gnu_hash)
        return find_by_scan(table, name);
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    uint32_t bucket_count = table->gnu_hash[0], first_hashed = table->gnu_hash[1];
    const uint32_t *buckets = table->gnu_hash + 4 + 2 * (size_t)table->gnu_hash[2];
    const uint32_t *chains = buckets + bucket_count;
    for (uint32_t i = buckets[hash % bucket_count]; i && i >= first_hashed; i++) {
        if (defines(table, i, name))
            return &table->symbols[i];
        if (chains[i - first_hashed] & 1)
            break;
    }
    return NULL;
}
