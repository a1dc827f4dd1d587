/* Names the part of a type that some bytes belong to. */
#pragma once

#include "analyzer/naming/entries.h"

#include <glib.h>

/* Appends a path such as "[3].stats.hits". It stops where the bytes are no longer within one member
 * or element, and leaves out the insides of library types such as std::atomic and pthread_mutex_t.
 */
void append_field_path(GString *name, Dwarf_Die type, uint64_t offset, uint64_t size);
