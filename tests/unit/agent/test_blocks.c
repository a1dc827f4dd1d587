#include "agent/maps/blocks.h"
#include "tests/unit/unit.h"

static int set_up(void **state) {
    (void)state;
    return !blocks_init(true);
}

static uint32_t owner_at(uint64_t address, uint16_t epoch) {
    struct block block;
    return blocks_find(address, epoch, &block) ? block.owner : 0;
}

TEST(blocks_of_every_size_are_found_to_their_last_byte) {
    uint64_t start = 0x100000000008, seed = 1;
    uint16_t epoch = blocks_next_epoch();
    for (uint32_t owner = 1; owner < 2000; owner++) {
        uint64_t size = 1 + (next_random(&seed) >> (30 + next_random(&seed) % 34));
        blocks_add(start, size, owner);
        assert_int_equal(owner_at(start, epoch), owner);
        assert_int_equal(owner_at(start + size - 1, epoch), owner);
        assert_int_equal(owner_at(start + size, epoch), 0);
        if (owner % 2)
            assert_non_null(blocks_remove(start));
        start += roundup(size, WORD_SIZE);
    }
}

TEST(a_freed_block_names_only_samples_from_its_time) {
    blocks_add(0x1000, 100, 5);
    uint16_t last = blocks_next_epoch();
    assert_non_null(blocks_remove(0x1000));
    assert_null(blocks_remove(0x1000));
    assert_int_equal(owner_at(0x1010, blocks_next_epoch()), 0);
    assert_int_equal(owner_at(0x1010, last), 5);
}

TEST(reuse_by_another_site_is_unknown_until_the_next_epoch) {
    blocks_add(0x2000, 64, 5);
    uint16_t epoch = blocks_next_epoch();
    blocks_remove(0x2000);
    blocks_add(0x2000, 64, 6);
    assert_int_equal(owner_at(0x2000, epoch), 0);
    assert_int_equal(owner_at(0x2000, blocks_next_epoch()), 6);
}

TEST(reuse_by_the_same_site_stays_certain) {
    uint16_t epoch = blocks_next_epoch();
    for (int i = 0; i < 3; i++) {
        blocks_add(0x3000, 4000, 5);
        blocks_remove(0x3000);
    }
    assert_int_equal(owner_at(0x3100, epoch), 5);
}

TEST(overlapping_blocks_of_one_epoch_are_unknown) {
    uint16_t epoch = blocks_next_epoch();
    blocks_add(0x8040, 32, 5);
    blocks_remove(0x8040);
    blocks_add(0x8000, 1000, 6);
    assert_int_equal(owner_at(0x8048, epoch), 0);
    assert_int_equal(owner_at(0x8048, blocks_next_epoch()), 6);
}

TEST(a_block_outlives_the_wrapping_of_epochs) {
    blocks_add(0x9000, 16, 5);
    for (int i = 0; i < 100000; i++)
        blocks_next_epoch();
    assert_int_equal(owner_at(0x9000, blocks_next_epoch()), 5);
}

TEST(blocks_that_share_a_granule_are_told_apart) {
    uint16_t epoch = blocks_next_epoch();
    for (uint32_t i = 0; i < 8; i++)
        blocks_add(0xa000 + i * WORD_SIZE, WORD_SIZE, i + 1);
    for (uint32_t i = 0; i < 8; i++)
        assert_int_equal(owner_at(0xa007 + i * WORD_SIZE, epoch), i + 1);
}

TEST(glibc_blocks_are_told_apart_by_their_half) {
    assert_true(blocks_init(false));
    uint16_t epoch = blocks_next_epoch();
    blocks_add(0xb010, 24, 5);
    blocks_add(0xb030, 255, 6);
    assert_int_equal(owner_at(0xb00f, epoch), 0);
    assert_int_equal(owner_at(0xb027, epoch), 5);
    assert_int_equal(owner_at(0xb030 + 254, epoch), 6);
    assert_null(blocks_remove(0xb000));
    assert_non_null(blocks_remove(0xb010));
    assert_true(blocks_init(true));
}

RUN_TESTS(set_up, CASE(blocks_that_share_a_granule_are_told_apart),
          CASE(glibc_blocks_are_told_apart_by_their_half),
          CASE(blocks_of_every_size_are_found_to_their_last_byte),
          CASE(a_freed_block_names_only_samples_from_its_time),
          CASE(reuse_by_another_site_is_unknown_until_the_next_epoch),
          CASE(reuse_by_the_same_site_stays_certain),
          CASE(overlapping_blocks_of_one_epoch_are_unknown),
          CASE(a_block_outlives_the_wrapping_of_epochs))
