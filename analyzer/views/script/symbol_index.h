/* A binary's functions in order of address. libdw searches all symbols for each address, which is
 * too slow for every sample of a large program. */
#pragma once

#include "analyzer/naming/namer.h"

/* For the module of `location`. */
struct symbol_index *symbol_index_new(struct namer *namer, const struct module *module,
                                      uint64_t location);
void symbol_index_free(struct symbol_index *index);

/* As binary_symbol_at(). */
bool symbol_index_find(const struct symbol_index *index, uint64_t address, struct symbol *symbol);
