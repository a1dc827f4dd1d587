/* Small questions about DWARF entries. */
#pragma once

#include "linesman/basics.h"

#include <elfutils/libdw.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name. */
#define EACH_CHILD(child, parent)                                                                  \
    for (Dwarf_Die child, *child##_next = dwarf_child(parent, &child) == 0 ? &child : NULL;        \
         child##_next; child##_next = dwarf_siblingof(&child, &child) == 0 ? &child : NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

uint64_t entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t fallback);

/* The entry's type as declared. `type` may be the same as `entry`. */
bool entry_type(Dwarf_Die *entry, Dwarf_Die *type);
/* Strips typedefs and qualifiers in place, and returns the tag; 0 for void. */
int type_peel(Dwarf_Die *type);
/* 0 if unknown. */
uint64_t type_size(Dwarf_Die *type);

bool entry_static_address(Dwarf_Die *variable, uint64_t *address);

/* The file that an attribute such as DW_AT_decl_file names, or NULL. */
const char *entry_file(Dwarf_Die *entry, unsigned attribute);

/* The name with its namespaces and classes. NULL if it has none. */
char *entry_qualified_name(Dwarf_Die *entry);

/* NULL if the compiler, a macro or a library named it. */
const char *entry_users_name(Dwarf_Die *variable);

/* Whether a source file belongs to the compiler or to a language's standard library. */
bool is_library_file(const char *path);
