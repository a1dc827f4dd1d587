#include "agent/maps/blocks.h"
#include "tests/unit/unit.h"

#define NEVER UINT64_MAX

static int set_up(void **state) {
    (void)state;
    return !blocks_init();
}

/* A time that is later than every earlier call's, and earlier than whatever comes next. */
static uint64_t moment(void) {
    uint64_t before = time_now(), now;
    while ((now = time_now()) == before)
        continue;
    while (time_now() == now)
        continue;
    return now;
}

static bool add(uint64_t start, uint64_t size, uint32_t owner, uint64_t unbroken_since) {
    return blocks_add(&(struct block){start, size, moment(), .owner = owner}, unbroken_since);
}

static uint32_t owner_at(uint64_t address, uint64_t time) {
    struct block block;
    return blocks_find(address, time, &block) ? block.owner : 0;
}

TEST(blocks_of_every_size_are_found_to_their_last_byte) {
    uint64_t seed = 1, start = 1ULL << 40;
    for (uint32_t owner = 1; owner < 2000; owner++) {
        uint64_t size = 1 + next_random(&seed) % (1ULL << owner % 36);
        assert_true(add(start, size, owner, NEVER));
        uint64_t now = moment();
        assert_int_equal(owner_at(start, now), owner);
        assert_int_equal(owner_at(start + size - 1, now), owner);
        assert_int_equal(owner_at(start + size, now), 0);
        assert_true(blocks_may_start_at(start) && blocks_remove(start, NULL));
        assert_false(blocks_may_start_at(start));
        start += roundup(size, WORD_SIZE);
    }
    assert_int_equal(blocks_count_live(), 0);
}

TEST(a_block_is_found_only_in_its_own_time) {
    uint64_t before = moment();
    add(0x2000, 64, 5, NEVER);
    uint64_t first = moment();
    assert_true(blocks_remove(0x2000, NULL));
    assert_false(blocks_remove(0x2000, NULL));
    uint64_t between = moment();
    add(0x2000, 4000, 6, NEVER);
    assert_int_equal(owner_at(0x2008, before), 0);
    assert_int_equal(owner_at(0x2008, first), 5);
    assert_int_equal(owner_at(0x2008, between), 0);
    assert_int_equal(owner_at(0x2008, moment()), 6);
}

TEST(lives_are_joined_unless_an_untracked_block_may_have_come_between) {
    add(0x4000, 48, 5, 0);
    uint64_t first = moment();
    for (int i = 0; i < 100; i++) {
        blocks_remove(0x4000, NULL);
        add(0x4000, 48, 5, 0);
    }
    assert_int_equal(owner_at(0x4000, first), 5);
    blocks_remove(0x4000, NULL);
    uint64_t gap = moment();
    add(0x4000, 48, 5, gap);
    assert_int_equal(owner_at(0x4000, gap), 0);
}

TEST(overlapping_blocks_are_unknown) {
    add(0x8040, 32, 5, NEVER);
    add(0x8000, 1000, 6, NEVER);
    assert_int_equal(owner_at(0x8048, moment()), 0);
}

TEST(packed_blocks_are_told_apart) {
    for (uint32_t i = 0; i < 16; i++)
        assert_true(add(0xa000 + i * WORD_SIZE, WORD_SIZE, i + 1, NEVER));
    for (uint32_t i = 0; i < 16; i++)
        assert_int_equal(owner_at(0xa000 + i * WORD_SIZE + 4, moment()), i + 1);
}

TEST(spare_blocks_are_dropped_unless_they_have_been_sampled) {
    for (uint64_t start = 0xb000; start <= 0xb100; start += 0x100)
        blocks_add(&(struct block){start, 16, moment(), 5, .spare = true}, NEVER);
    assert_int_equal(owner_at(0xb000, moment()), 5);
    blocks_drop(true, moment());
    assert_int_equal(owner_at(0xb000, moment()), 5);
    assert_int_equal(owner_at(0xb100, moment()), 0);
}

TEST(a_full_table_keeps_what_it_has) {
    add(0xc000, 16, 5, NEVER);
    unsigned refused = 0;
    for (uint64_t i = 0; i < 100000; i++)
        refused += !add((1ULL << 32) + i * 32, 24, 6, NEVER);
    assert_in_range(refused, 30000, 50000);
    assert_int_equal(owner_at(0xc000, moment()), 5);
}

RUN_TESTS(set_up, CASE(blocks_of_every_size_are_found_to_their_last_byte),
          CASE(a_block_is_found_only_in_its_own_time),
          CASE(lives_are_joined_unless_an_untracked_block_may_have_come_between),
          CASE(overlapping_blocks_are_unknown), CASE(packed_blocks_are_told_apart),
          CASE(spare_blocks_are_dropped_unless_they_have_been_sampled),
          CASE(a_full_table_keeps_what_it_has))
