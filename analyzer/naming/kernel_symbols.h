/* The running kernel's functions, for a perf.data that was recorded under the same build. */
#pragma once

#include "analyzer/naming/binary.h"

struct kernel_symbols;

/* NULL for another build, or if this user may not see the addresses. */
struct kernel_symbols *kernel_symbols_load(const char *build_id);
void kernel_symbols_free(struct kernel_symbols *symbols);

/* Addresses count from the start of the kernel's text, which moves at each boot. */
bool kernel_symbol_at(const struct kernel_symbols *symbols, uint64_t address,
                      struct symbol *symbol);
