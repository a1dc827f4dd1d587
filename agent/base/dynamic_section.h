/* Reads the dynamic section of a module in memory. */
#pragma once

#include "linesman/basics.h"

#include <elf.h>

struct dynamic_symbols {
    Elf64_Sym *symbols;
    const char *names;
    const uint32_t *gnu_hash, *hash; /* one may be NULL */
    const Elf64_Versym *versions;    /* or NULL */
};

/* 0 if the tag is absent. */
uint64_t dynamic_value(const Elf64_Dyn *dynamic, int64_t tag);

/* These two work before and after the loader has added `base` to the section's addresses. */
void *dynamic_pointer(const Elf64_Dyn *dynamic, int64_t tag, uintptr_t base);
bool dynamic_symbols_init(struct dynamic_symbols *table, const Elf64_Dyn *dynamic, uintptr_t base);

/* The default definition of `name`, or NULL. */
Elf64_Sym *dynamic_symbols_find(const struct dynamic_symbols *table, const char *name);
