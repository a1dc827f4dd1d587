/* A file's symbols in order of address. libdw searches all of them for each address, which is too
 * slow for a large program. */
#pragma once

#include "analyzer/naming/binary.h"

struct symbol_table *symbol_table_new(Dwfl_Module *file);
void symbol_table_free(struct symbol_table *table);

/* Of the symbols that cover the address, the most widely visible and then the narrowest. */
bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct symbol *symbol);
/* The innermost function there, by the name that people know. */
bool symbol_table_find_function(const struct symbol_table *table, uint64_t address,
                                struct symbol *symbol);
