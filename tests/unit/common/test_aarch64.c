/* The words are the GNU assembler's. tests/aarch64 compares the decoder with objdump at large. */
#include "common/code/access.h"
#include "common/code/page_address.h"
#include "linesman/format.h"
#include "tests/unit/unit.h"

#define START 0x1000
#define RET 0xd65f03c0
#define UPDATE (ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC)
#define TAG (UINT64_C(0xa5) << 56)

static const struct registers REGISTERS = {
    {[0] = 0xa000, [1] = 0xb000, [2] = 3, [3] = 0x7fffffffe, [4] = TAG | 0xe000, [31] = 0x5000}};

static const struct function *scan(const uint32_t *code, size_t size) {
    static uint8_t marks[65];
    static struct edge edges[32];
    static struct function function;
    function = (struct function){.start = START,
                                 .end = START + size,
                                 .code = (const uint8_t *)code,
                                 .marks = marks,
                                 .edges = edges,
                                 .architecture = &aarch64_architecture};
    function_scan(&function);
    return &function;
}

#define WORDS(...) ((const uint32_t[]){__VA_ARGS__, RET})
#define CODE(...) scan(WORDS(__VA_ARGS__), sizeof WORDS(__VA_ARGS__))
#define AT(index) (START + 4 * (index))

static void expect(struct access access, uint64_t address, unsigned size, unsigned flags) {
    assert_int_equal(access.address, address);
    assert_int_equal(access.size, size);
    assert_int_equal(access.flags, flags);
}

static struct access at_start(const struct function *function) {
    struct access access = {0};
    access_at_breakpoint(function, START, &REGISTERS, &access);
    return access;
}

static struct access at_end(const struct function *function) {
    struct access access;
    assert_true(access_before_interrupt(function, function->end - 4, &REGISTERS, &access));
    return access;
}

TEST(addressing_modes_and_operations) {
    static const struct {
        uint32_t word, address, size, flags;
    } table[] = {
        {0xf9400805, 0xa010, 8, ACCESS_READ},                     /* ldr x5, [x0, #16] */
        {0x381ff005, 0x9fff, 1, ACCESS_WRITE},                    /* sturb w5, [x0, #-1] */
        {0xb8a27805, 0xa00c, 4, ACCESS_READ},                     /* ldrsw x5, [x0, x2, lsl #2] */
        {0x7823d805, 0x9ffc, 2, ACCESS_WRITE},                    /* strh w5, [x0, w3, sxtw #1] */
        {0x18000045, START + 8, 4, ACCESS_READ},                  /* ldr w5, .+8 */
        {0xf9400085, 0xe000, 8, ACCESS_READ},                     /* ldr x5, [x4] */
        {0xa9be1be5, 0x4fe0, 16, ACCESS_WRITE},                   /* stp x5, x6, [sp, #-32]! */
        {0xacc10400, 0xa000, 32, ACCESS_READ},                    /* ldp q0, q1, [x0], #32 */
        {0x4c404820, 0xb000, 48, ACCESS_READ},                    /* ld3 {v0.4s-v2.4s}, [x1] */
        {0x4d008420, 0xb000, 8, ACCESS_WRITE},                    /* st1 {v0.d}[1], [x1] */
        {0xa400a020, 0xb000, 16, ACCESS_READ | ACCESS_IMPRECISE}, /* ld1b {z0.b}, p0/z, [x1] */
        {0xb8bfc025, 0xb000, 4, ACCESS_READ},                     /* ldapr w5, [x1] */
        {0xc89ffc25, 0xb000, 8, ACCESS_WRITE},                    /* stlr x5, [x1] */
        {0xb825003f, 0xb000, 4, UPDATE},                          /* stadd w5, [x1] */
        {0xf8e58026, 0xb000, 8, UPDATE | ACCESS_EXCHANGE},        /* swpal x5, x6, [x1] */
        {0x48267c28, 0xb000, 16, UPDATE | ACCESS_EXCHANGE},       /* casp x6, x7, x8, x9, [x1] */
        {0xf9800030, 0, 0, 0},                                    /* prfm pstl1keep, [x1] */
    };
    for (size_t i = 0; i < COUNT_OF(table); i++)
        expect(at_start(CODE(table[i].word)), table[i].address, table[i].size, table[i].flags);
}

TEST(an_exclusive_load_stands_for_its_sequence) {
    /* ldxr x5, [x1]; add x6, x5, #1; stxr w7, x6, [x1] */
    expect(at_start(CODE(0xc85f7c25, 0x910004a6, 0xc8077c26)), 0xb000, 8, UPDATE);
    /* ldaxr w5, [x1]; cbnz w5, .+8; stxr w7, w6, [x1] */
    expect(at_start(CODE(0x885ffc25, 0x35000045, 0x88077c26)), 0xb000, 4, UPDATE | ACCESS_EXCHANGE);
    /* ldaxr w5, [x1]; wfe */
    expect(at_start(CODE(0x885ffc25, 0xd503205f)), 0xb000, 4, ACCESS_READ);
}

TEST(write_back_is_undone_and_an_overwritten_base_is_unknown) {
    /* ldr x5, [x0], #8 */
    expect(at_end(CODE(0xf8408405)), 0x9ff8, 8, ACCESS_READ);
    /* str x5, [x0, #8]! */
    expect(at_end(CODE(0xf8008c05)), 0xa000, 8, ACCESS_WRITE);
    /* ld1 {v0.16b}, [x0], x2 */
    expect(at_end(CODE(0x4cc27000)), 0, 16, ACCESS_READ);
    /* ldp x5, x0, [x0] */
    expect(at_end(CODE(0xa9400005)), 0, 16, ACCESS_READ);
    /* ldadd x5, x0, [x0] */
    expect(at_end(CODE(0xf8250000)), 0, 8, UPDATE);
    /* adrp x0, .+0x2000; ldr x0, [x0, #24] */
    expect(at_end(CODE(0xd0000000, 0xf9400c00)), 0x3018, 8, ACCESS_READ);
}

TEST(a_watchpoint_traps_before_its_access) {
    /* ldr x5, [x1]; str w5, [x0, #4] */
    const struct function *function = CODE(0xf9400025, 0xb9000405);
    struct access hit = access_at_watchpoint(function, AT(1), &REGISTERS, 0xa000);
    expect(hit, 0xa004, 4, ACCESS_WRITE);
    assert_int_equal(hit.instruction, AT(1));
    hit = access_at_watchpoint(function, AT(1), &REGISTERS, 0xb000);
    expect(hit, 0xb000, 8, ACCESS_IMPRECISE);
    assert_int_equal(hit.instruction, 0);
}

TEST(accesses_ahead_are_candidates_from_the_start_of_a_block_to_its_end) {
    /* add x5, x0, #64; ldr x1, [x5], #8; str w2, [x5]; str x2, [x1]; cbz x2, .-16; ldr x6, [x0] */
    const struct function *function =
        CODE(0x91010005, 0xf84084a1, 0xb90000a2, 0xf9000022, 0xb4ffff82, 0xf9400006);
    struct access ahead[MOST_AHEAD];
    assert_int_equal(accesses_ahead(function, START, &REGISTERS, ahead), 3);
    expect(ahead[0], 0xa040, 8, ACCESS_READ | ACCESS_CANDIDATE);
    expect(ahead[1], 0xa048, 4, ACCESS_WRITE | ACCESS_CANDIDATE);
    expect(ahead[2], 0, 8, ACCESS_WRITE | ACCESS_CANDIDATE);
    assert_int_equal(accesses_ahead(function, AT(1), &REGISTERS, ahead), 0);
    assert_int_equal(accesses_ahead(function, AT(5), &REGISTERS, ahead), 1);
}

TEST(a_page_address_holds_only_if_every_way_agrees) {
    uint64_t value;
    /* adrp x0, .+0x2000; add x19, x0, #40; bl .+256; cbz x0, .-4 */
    assert_true(
        page_address_in(CODE(0xd0000000, 0x9100a013, 0x94000040, 0xb4ffffe0), AT(2), 19, &value));
    assert_int_equal(value, 0x3028);
    /* adrp x19, .+0x2000; add x19, x19, #8; cbz x0, .-4 */
    assert_false(page_address_in(CODE(0xd0000013, 0x91002273, 0xb4ffffe0), AT(1), 19, &value));
    /* adrp x1, .+0x2000; bl .+256 */
    assert_false(page_address_in(CODE(0xd0000001, 0x94000040), AT(2), 1, &value));
    /* cbz x0, .+8; adrp x1, .+0x2000 */
    assert_false(page_address_in(CODE(0xb4000040, 0xd0000001), AT(2), 1, &value));
}

RUN_TESTS(NULL, CASE(addressing_modes_and_operations),
          CASE(an_exclusive_load_stands_for_its_sequence),
          CASE(write_back_is_undone_and_an_overwritten_base_is_unknown),
          CASE(a_watchpoint_traps_before_its_access),
          CASE(accesses_ahead_are_candidates_from_the_start_of_a_block_to_its_end),
          CASE(a_page_address_holds_only_if_every_way_agrees))
