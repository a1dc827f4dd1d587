/* These look into the test's own heap, which is glibc's. */
#include "agent/heap/chunks.h"
#include "tests/unit/unit.h"

#include <malloc.h>
#include <stdlib.h>

enum { COUNT = 20000, WORDS = 4096 };

/* Small numbers are what a header looks like. */
static uint64_t *allocate_numbers(uint64_t *seed) {
    size_t words = 1 + next_random(seed) % 30;
    uint64_t *block = malloc(words * WORD_SIZE);
    for (size_t i = 0; i < words; i++)
        block[i] = next_random(seed) % 256;
    return block;
}

TEST(blocks_in_a_used_heap_are_found_or_unknown) {
    static uint64_t *blocks[COUNT];
    uint64_t seed = 1;
    for (int turn = 0; turn < 4 * COUNT; turn++) {
        uint64_t **place = &blocks[turn < COUNT ? (uint64_t)turn : next_random(&seed) % COUNT];
        free(*place);
        *place = allocate_numbers(&seed);
    }
    unsigned found = 0, wrong = 0;
    for (int i = 0; i < COUNT; i++) {
        uint64_t start = (uint64_t)blocks[i], size = malloc_usable_size(blocks[i]);
        struct block block;
        if (!chunks_find(start + next_random(&seed) % size, &block))
            continue;
        found++;
        wrong += block.start != start || block.size != size;
    }
    assert_in_range(found, COUNT * 9 / 10, COUNT);
    assert_int_equal(wrong, 0);
}

TEST(an_array_of_numbers_is_no_heap) {
    static uint64_t numbers[WORDS];
    struct block block;
    for (uint64_t value = 0; value < 300; value++) {
        for (int i = 0; i < WORDS; i++)
            numbers[i] = value;
        assert_false(chunks_find((uint64_t)&numbers[WORDS / 2], &block));
    }
    assert_false(chunks_find(8, &block));
}

RUN_TESTS(NULL, CASE(blocks_in_a_used_heap_are_found_or_unknown),
          CASE(an_array_of_numbers_is_no_heap))
