#include "common/code/flow.h"
#include "tests/unit/unit.h"

#include <glib.h>

#define START 0x1000
#define TABLE 0x2000
#define COLD 0x3000

static const int32_t TABLE_ENTRIES[] = {START + 16 - TABLE, START + 17 - TABLE, 0};
static const char COLD_CODE[] = "\xe9\x03\xe0\xff\xff"; /* jmp START + 8 */

static size_t read_outside(void *unused, uint64_t address, void *buffer, size_t size) {
    (void)unused;
    const char *from = address == COLD ? COLD_CODE
                       : address - TABLE < sizeof TABLE_ENTRIES
                           ? (const char *)TABLE_ENTRIES + (address - TABLE)
                           : NULL;
    size = !from ? 0 : MIN(size, address == COLD ? sizeof COLD_CODE - 1 : sizeof *TABLE_ENTRIES);
    if (size)
        memcpy(buffer, from, size);
    return size;
}

/* The decisions from an offset back to the start, as in "T2 J4". */
static void check(const char *code, size_t size, uint64_t offset, const char *expected) {
    g_autofree uint8_t *marks = g_malloc(size + 1);
    g_autofree struct edge *edges = g_new(struct edge, size);
    struct function function = {START, START + size, (const uint8_t *)code, marks, edges,
                                0,     false,        &x86_64_architecture,  false};
    function_scan(&function);
    g_autofree void *memory = g_malloc(flow_graph_size(&function));
    const struct flow_graph *graph =
        flow_graph_init(memory, &function, (struct code_source){read_outside, NULL});
    g_autoptr(GString) found = g_string_new("");
    struct decision decision;
    for (uint64_t pc = START + offset; flow_decision_before(graph, pc, &decision);
         pc = decision.earlier)
        g_string_append_printf(found, "%c%lu ", "-TNCJ"[decision.kind],
                               (decision.from ? decision.from : decision.to) - START);
    assert_string_equal(g_strchomp(found->str), expected);
}

#define CHECK(code, offset, expected) check(code, sizeof(code) - 1, offset, expected)

TEST(both_arms_of_an_if_and_their_join) {
    /* je 5; cld; jmp 6; cld; ret */
    CHECK("\x74\x03\xfc\xeb\x01\xfc\xc3", 2, "N0");
    CHECK("\x74\x03\xfc\xeb\x01\xfc\xc3", 5, "T0");
    CHECK("\x74\x03\xfc\xeb\x01\xfc\xc3", 6, "J6");
}

TEST(a_loops_head_is_no_join) {
    /* je 5; cld; jne 2; ret */
    CHECK("\x74\x03\xfc\x75\xfd\xc3", 2, "N0");
}

TEST(a_case_that_another_falls_into_is_a_join) {
    /* lea rdx, [TABLE]; movsxd rax, [rdx+rdi*4]; add rax, rdx; jmp rax; cld; ret */
#define SWITCH "\x48\x8d\x15\xf9\x0f\x00\x00\x48\x63\x04\xba\x48\x01\xd0\xff\xe0\xfc\xc3"
    CHECK(SWITCH, 16, "C14");
    CHECK(SWITCH, 17, "J17");
}

TEST(without_its_table_a_switch_may_lead_anywhere) {
    /* jmp rax; je 5; cld; ret */
    CHECK("\xff\xe0\x74\x01\xfc\xc3", 4, "J4");
}

TEST(a_way_back_from_a_cold_part_counts) {
    /* je COLD; jne 9; cld; ret */
    CHECK("\x0f\x84\xfa\x1f\x00\x00\x75\x01\xfc\xc3", 8, "J8");
}

TEST(any_bytes_give_a_graph) {
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        uint8_t code[64], marks[sizeof code + 1];
        struct edge edges[sizeof code];
        for (size_t i = 0; i < sizeof code; i++)
            code[i] = i % 2 ? (uint8_t)(next_random(&seed) % 48 - 24)
                            : (uint8_t) "\x74\x75\xeb\xb0\xff"[next_random(&seed) % 5];
        struct function function = {START, START + sizeof code,  code, marks, edges, 0,
                                    false, &x86_64_architecture, false};
        function_scan(&function);
        g_autofree void *memory = g_malloc(flow_graph_size(&function));
        const struct flow_graph *graph =
            flow_graph_init(memory, &function, (struct code_source){read_outside, NULL});
        struct decision decision;
        size_t steps = 0;
        for (uint64_t pc = START + (uint64_t)round % sizeof code;
             flow_decision_before(graph, pc, &decision); pc = decision.earlier)
            assert_true(++steps <= sizeof code);
    }
}

RUN_TESTS(NULL, CASE(both_arms_of_an_if_and_their_join), CASE(a_loops_head_is_no_join),
          CASE(a_case_that_another_falls_into_is_a_join),
          CASE(without_its_table_a_switch_may_lead_anywhere),
          CASE(a_way_back_from_a_cold_part_counts), CASE(any_bytes_give_a_graph))
