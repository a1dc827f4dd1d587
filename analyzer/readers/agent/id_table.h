/* From a recording's ids to what they stand for. Ids mostly count from 1, and then index an array,
 * but they may be anything. A zeroed table is empty. */
#pragma once

#include "linesman/basics.h"

#include <glib.h>

struct id_table {
    void **dense;
    size_t size, count;
    GHashTable *sparse; /* may be NULL */
};

void id_table_clear(struct id_table *table);
void id_table_set(struct id_table *table, uint64_t id, const void *value);

/* NULL for an unknown id. */
static inline void *id_table_get(const struct id_table *table, uint64_t id) {
    void *value = id < table->size ? table->dense[id] : NULL;
    return value || !table->sparse ? value
                                   : g_hash_table_lookup(table->sparse, GSIZE_TO_POINTER(id));
}
