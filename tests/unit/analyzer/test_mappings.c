#include "analyzer/readers/perf/mappings.h"
#include "tests/unit/unit.h"

enum { SPAN = 200, SPACES = 4 };

/* Each mapping's offsets are unique, so an array of them says what should be where. */
TEST(changes_agree_with_a_plain_array) {
    struct mappings *spaces[SPACES] = {0};
    uint64_t offsets[SPACES][SPAN] = {0}, count = 0;
    g_autoptr(GRand) choice = g_rand_new_with_seed(1);
    for (uint64_t step = 1; step < 2000; step++) {
        uint64_t space = g_rand_int(choice) % SPACES, other = (space + 1) % SPACES,
                 start = g_rand_int(choice) % (SPAN - 30), end = start + g_rand_int(choice) % 30;
        bool removes = step % 5 == 0;
        if (step % 17 == 0) {
            mappings_release(spaces[space], &count);
            spaces[space] = mappings_share(spaces[other]);
            memcpy(offsets[space], offsets[other], sizeof offsets[space]);
        }
        if (removes)
            mappings_remove(&spaces[space], start, end, &count);
        else
            mappings_add(&spaces[space],
                         (struct mapping){.start = start, .end = end, .offset = step * SPAN},
                         &count);
        for (uint64_t address = start; address < end; address++)
            offsets[space][address] = removes ? 0 : step * SPAN + address - start;
        for (space = 0; space < SPACES; space++) {
            for (uint64_t address = 0; address < SPAN; address++) {
                const struct mapping *found = mappings_find(spaces[space], address);
                assert_int_equal(found ? found->offset + address - found->start : 0,
                                 offsets[space][address]);
            }
        }
    }
    for (int space = 0; space < SPACES; space++)
        mappings_release(spaces[space], &count);
    assert_int_equal(count, 0);
}

TEST(a_child_does_not_copy_its_parent) {
    enum { MAPPINGS = 20000 };
    struct mappings *parent = NULL;
    uint64_t count = 0;
    for (uint64_t i = 0; i < MAPPINGS; i++)
        mappings_add(&parent, (struct mapping){.start = 2 * i, .end = 2 * i + 1}, &count);
    struct mappings *child = mappings_share(parent);
    mappings_add(&child, (struct mapping){.start = MAPPINGS + 1, .end = MAPPINGS + 2}, &count);
    assert_in_range(count, MAPPINGS + 1, MAPPINGS + MAPPINGS / 20);
    mappings_release(child, &count);
    mappings_release(parent, &count);
}

RUN_TESTS(NULL, CASE(changes_agree_with_a_plain_array), CASE(a_child_does_not_copy_its_parent))
