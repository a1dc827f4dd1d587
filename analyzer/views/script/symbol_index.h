/* A binary's functions in order of address. libdw searches all symbols for each address, which is
 * too slow for every sample of a large program. */
#pragma once

#include "analyzer/naming/binary.h"

struct symbol_index *symbol_index_new(const struct binary *binary);
void symbol_index_free(struct symbol_index *index);

/* As binary_symbol_at(). */
bool symbol_index_find(const struct symbol_index *index, uint64_t address, struct symbol *symbol);
