/* Finds DWARF entries by address. Each unit is indexed when it is first needed.
 * libdw's own look-ups need .debug_aranges, which clang leaves out, and miss functions inside
 * namespaces and classes. */
#pragma once

#include "linesman/basics.h"

#include <elfutils/libdw.h>
#include <glib.h>

struct debug_index;

struct debug_index *debug_index_new(Dwarf *dwarf);
void debug_index_free(struct debug_index *index);

Dwarf_Line *debug_index_line(struct debug_index *index, uint64_t pc);

/* The function, inlined calls and blocks around `pc` as Dwarf_Die, outermost first. May be empty.
 */
GArray *debug_index_scopes(struct debug_index *index, uint64_t pc);

/* The static variable that covers an address. The unit of the code at `hint` is searched first. */
bool debug_index_variable(struct debug_index *index, uint64_t address, uint64_t hint,
                          Dwarf_Die *variable, uint64_t *start);
