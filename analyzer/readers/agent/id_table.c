#include "analyzer/readers/agent/id_table.h"

#define ALWAYS_DENSE 16
#define SLOTS_PER_ID 2

void id_table_clear(struct id_table *table) {
    g_free(table->dense);
    g_clear_pointer(&table->sparse, g_hash_table_unref);
}

void id_table_set(struct id_table *table, uint64_t id, const void *value) {
    table->count++;
    if (id >= table->size && id < ALWAYS_DENSE + SLOTS_PER_ID * table->count) {
        size_t size = MAX(2 * table->size, id + 1);
        table->dense = g_renew(void *, table->dense, size);
        memset(table->dense + table->size, 0, (size - table->size) * sizeof *table->dense);
        table->size = size;
    }
    if (id < table->size) {
        table->dense[id] = (void *)value;
        if (table->sparse)
            g_hash_table_remove(table->sparse, GSIZE_TO_POINTER(id));
        return;
    }
    if (!table->sparse)
        table->sparse = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(table->sparse, GSIZE_TO_POINTER(id), (gpointer)value);
}
