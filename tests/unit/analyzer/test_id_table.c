#include "analyzer/readers/agent/id_table.h"
#include "tests/unit/unit.h"

/* Ids move from the hash table to the array as it grows, and may be set again, even to NULL. */
TEST(it_agrees_with_a_hash_table) {
    struct id_table table = {0};
    g_autoptr(GHashTable) expected = g_hash_table_new(NULL, NULL);
    uint64_t seed = 0;
    for (int step = 0; step < 20000; step++) {
        uint64_t id = next_random(&seed) >> (step % 8 ? 54 : next_random(&seed) % 64);
        assert_ptr_equal(id_table_get(&table, id),
                         g_hash_table_lookup(expected, GSIZE_TO_POINTER(id)));
        gpointer value = GSIZE_TO_POINTER(next_random(&seed) % 4);
        id_table_set(&table, id, value);
        g_hash_table_insert(expected, GSIZE_TO_POINTER(id), value);
    }
    id_table_clear(&table);
}

RUN_TESTS(NULL, CASE(it_agrees_with_a_hash_table))
