/* SPE's packets, written out byte by byte. */
#include "common/perf/spe_sample.h"
#include "tests/unit/unit.h"

#define BYTES(...) ((struct bytes){(uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})
#define IP(low) 0xb0, low, 0x10, 0x40, 0, 0, 0, 0, 0x80
#define ADDRESS(low) 0xb2, low, 0x20, 0, 0, 0xff, 0xff, 0, 0x0b
#define LOAD 0x49, 0x00
#define END 0x01

#define NEOVERSE_V1 0x411fd401
#define AMPERE_ONE 0xc00fac40
#define KUNPENG 0x481fd010

static uint64_t damaged;

static struct spe_record only_record(struct bytes trace, uint64_t expected_damage) {
    struct spe_record record, none;
    damaged = 0;
    assert_true(spe_record_take(&trace, &record, &damaged));
    assert_false(spe_record_take(&trace, &none, &damaged));
    assert_int_equal(trace.size, 0);
    assert_int_equal(damaged, expected_damage);
    return record;
}

TEST(a_whole_load) {
    struct spe_record record =
        only_record(BYTES(0, 0, IP(4), 0x65, 0x39, 0x30, 0, 0, LOAD, 0x52, 0x1e, 0x01, 0x99, 7, 0,
                          0x98, 0x2c, 1, ADDRESS(8), 0x9a, 1, 0, 0xb3, 8, 0x20, 3, 0, 0, 0, 0, 0x80,
                          0x43, 9, 0, 0, 0x71, 1, 2, 3, 4, 5, 6, 7, 8, 0, 0),
                    0);
    assert_int_equal(record.ip, 0x401004);
    assert_int_equal(record.address, 0xffff00002008);
    assert_int_equal(record.physical_address, 0x32008);
    assert_int_equal(record.ticks, 0x0807060504030201);
    assert_int_equal(record.events, 0x11e);
    assert_int_equal(record.latency, 300);
    assert_int_equal(record.context, 12345);
    assert_int_equal(record.source, 9);
    assert_int_equal(record.direction, ACCESS_READ);
    assert_true(record.has_context && record.has_source && !record.atomic);
}

TEST(kernel_addresses_get_their_top_byte_back) {
    struct spe_record record = only_record(BYTES(0xb0, 0, 1, 0, 8, 0, 0x80, 0xff, 0xc0, LOAD, 0xb2,
                                                 0x40, 0, 0, 0, 0, 0, 0xff, 0xf3, END),
                                           0);
    assert_int_equal(record.ip, 0xffff800008000100);
    assert_int_equal(record.address, 0xffff000000000040);
}

TEST(kinds_of_operation) {
    static const struct {
        uint8_t header, kind, direction;
        bool atomic;
    } cases[] = {{0x49, 0x01, ACCESS_WRITE, false},
                 {0x49, 0x04, ACCESS_READ, false}, /* SIMD */
                 {0x49, 0x16, ACCESS_READ, true},
                 {0x49, 0x07, ACCESS_WRITE, true},
                 {0x49, 0x0a, ACCESS_READ, false}, /* exclusive */
                 {0x49, 0x2c, ACCESS_READ, false}, /* SVE */
                 {0x48, 0x01, 0, false},
                 {0x4a, 0x01, 0, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct spe_record record =
            only_record(BYTES(IP(0), cases[i].header, cases[i].kind, END), 0);
        assert_int_equal(record.direction, cases[i].direction);
        assert_int_equal(record.atomic, cases[i].atomic);
    }
}

TEST(extended_and_unknown_packets) {
    struct spe_record record =
        only_record(BYTES(IP(0), 0x20, ADDRESS(8), 0x21, ADDRESS(16), 0x20, 0x98, 5, 0, 0x22, 0x98,
                          6, 0, 0xd5, END, END, 0xb4, 1, 1, 1, 1, 1, 1, 1, 1, 0x21, 0, 0, END),
                    0);
    assert_int_equal(record.address, 0xffff00002008);
    assert_int_equal(record.latency, 5);
}

TEST(a_broken_record_lends_nothing_to_the_next) {
    struct spe_record record = only_record(BYTES(IP(0), LOAD, ADDRESS(8), 0, 0, IP(4), END), 1);
    assert_int_equal(record.ip, 0x401004);
    assert_int_equal(record.address | record.direction, 0);
    assert_int_equal(only_record(BYTES(IP(0), 0x07, END, IP(4), END), 1).ip, 0x401004);
    assert_int_equal(only_record(BYTES(LOAD, ADDRESS(8), END, IP(4), END), 1).address, 0);
    assert_int_equal(only_record(BYTES(ADDRESS(8), IP(4), END), 1).address, 0);
}

TEST(an_incomplete_record_is_left_whole) {
    struct bytes whole = BYTES(IP(0), LOAD, 0x20, ADDRESS(8), 0x71, 1, 2, 3, 4, 5, 6, 7, 8);
    struct spe_record record;
    damaged = 0;
    for (uint64_t size = 0; size < whole.size; size++) {
        struct bytes part = {whole.data, size};
        assert_false(spe_record_take(&part, &record, &damaged));
        assert_int_equal(part.size, size);
    }
    assert_int_equal(damaged, 0);
}

TEST(noise_is_used_up) {
    static uint8_t noise[16 * KIB];
    for (uint64_t seed = 0; seed < 50; seed++) {
        uint64_t random = seed;
        /* The first has no end of a record at all. */
        for (size_t i = 0; i < sizeof noise; i++)
            noise[i] = seed ? (uint8_t)next_random(&random) : 0x98;
        struct bytes trace = {noise, sizeof noise};
        for (struct spe_record record; spe_record_take(&trace, &record, &damaged);)
            assert_true(record.has_ip);
        assert_true(trace.size < LONGEST_SPE_RECORD);
    }
}

static union perf_mem_data_src load_from(uint64_t processor, int source, uint64_t events) {
    struct spe_record record = {.direction = ACCESS_READ,
                                .source = (uint16_t)MAX(source, 0),
                                .has_source = source >= 0,
                                .events = events};
    return (union perf_mem_data_src){spe_sample(&record, processor).data_source};
}

TEST(a_source_is_read_only_on_a_known_processor) {
    uint64_t last_level = SPE_L1_REFILL | SPE_LAST_LEVEL_ACCESS;
    assert_int_equal(load_from(NEOVERSE_V1, 9, 0).mem_snoopx, PERF_MEM_SNOOPX_PEER);
    assert_int_equal(load_from(NEOVERSE_V1, 0, 0).mem_lvl_num, PERF_MEM_LVLNUM_L1);
    assert_int_equal(load_from(AMPERE_ONE, 0, 0).mem_snoopx, PERF_MEM_SNOOPX_PEER);
    assert_int_equal(load_from(AMPERE_ONE, 9, 0).mem_snoopx, 0);
    union perf_mem_data_src by_events[] = {
        load_from(KUNPENG, 9, last_level), load_from(0, 9, last_level),
        load_from(NEOVERSE_V1, -1, last_level), load_from(NEOVERSE_V1, 3, last_level),
        load_from(NEOVERSE_V1, 0x109, last_level)};
    for (size_t i = 0; i < COUNT_OF(by_events); i++)
        assert_int_equal(by_events[i].val,
                         PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, L3) | PERF_MEM_S(LVL, HIT));
}

TEST(an_atomic_is_locked) {
    struct spe_record record = only_record(BYTES(IP(0), 0x49, 0x06, END), 0);
    assert_true(spe_sample(&record, 0).data_source & PERF_MEM_S(LOCK, LOCKED));
}

RUN_TESTS(NULL, CASE(a_whole_load), CASE(kernel_addresses_get_their_top_byte_back),
          CASE(kinds_of_operation), CASE(extended_and_unknown_packets),
          CASE(a_broken_record_lends_nothing_to_the_next), CASE(an_incomplete_record_is_left_whole),
          CASE(noise_is_used_up), CASE(a_source_is_read_only_on_a_known_processor),
          CASE(an_atomic_is_locked))
