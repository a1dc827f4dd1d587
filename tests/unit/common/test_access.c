#include "common/code/access.h"
#include "linesman/format.h"
#include "tests/unit/unit.h"

#define START 0x1000
#define UPDATE (ACCESS_READ | ACCESS_WRITE)
enum { RAX = 0, RBX = 3, RSI = 4, RDI = 5 };

static const struct registers REGISTERS = {
    {[RAX] = 0xa000, [RBX] = 0xb000, [RSI] = 0x5000, [RDI] = 0xd000}};

static const struct function *scan(const char *code, size_t size) {
    static uint8_t marks[64];
    static struct edge edges[32];
    static struct function function;
    function = (struct function){START, START + size, (const uint8_t *)code, marks, edges,
                                 0,     false,        &x86_64_architecture,  false};
    function_scan(&function);
    return &function;
}

/* Each piece of code gets a `ret`, and the thread is interrupted there. */
#define CODE(code) scan(code "\xc3", sizeof(code))
#define END(code) (START + sizeof(code) - 1)
#define EXPECT_SAMPLE(code, wanted_address, wanted_size, wanted_flags)                             \
    do {                                                                                           \
        struct access access;                                                                      \
        assert_true(access_before_interrupt(CODE(code), END(code), &REGISTERS, &access));          \
        assert_int_equal(access.address, wanted_address);                                          \
        assert_int_equal(access.size, wanted_size);                                                \
        assert_int_equal(access.flags, wanted_flags);                                              \
    } while (0)
#define EXPECT_NO_ACCESS(code)                                                                     \
    assert_false(access_before_interrupt(CODE(code), END(code), &REGISTERS, &(struct access){0}))

TEST(addressing_modes_and_operations) {
    EXPECT_SAMPLE("\xf0\x48\x83\x47\x08\x01", 0xd008, 8,
                  UPDATE | ACCESS_ATOMIC); /* lock add [rdi+8], 1 */
    EXPECT_SAMPLE("\x8b\x4c\x9f\xfc", 0xd000 + 4 * 0xb000 - 4, 4, ACCESS_READ); /* [rdi+rbx*4-4] */
    EXPECT_SAMPLE("\x88\x05\x10\x00\x00\x00", START + 6 + 0x10, 1, ACCESS_WRITE); /* [rip+0x10] */
    EXPECT_SAMPLE("\x0f\x11\x07", 0xd000, 16, ACCESS_WRITE);                      /* movups store */
    EXPECT_SAMPLE("\x85\x07", 0xd000, 4, ACCESS_READ);                            /* test */
    EXPECT_SAMPLE("\xf0\x0f\xb1\x17", 0xd000, 4,
                  UPDATE | ACCESS_EXCHANGE | ACCESS_ATOMIC); /* lock cmpxchg */
    EXPECT_SAMPLE("\x62\xf1\x7f\x29\x7f\x07", 0xd000, 32,
                  ACCESS_WRITE | ACCESS_IMPRECISE); /* {k1} */
}

TEST(operands_that_move_no_shared_data) {
    EXPECT_NO_ACCESS("\x48\x8d\x47\x08");                     /* lea */
    EXPECT_NO_ACCESS("\x0f\x1f\x40\x00");                     /* nop [rax] */
    EXPECT_NO_ACCESS("\x0f\x18\x0f");                         /* prefetcht0 */
    EXPECT_NO_ACCESS("\x53");                                 /* push */
    EXPECT_NO_ACCESS("\x64\x48\x8b\x04\x25\x28\x00\x00\x00"); /* fs:[0x28] */
    EXPECT_NO_ACCESS("\xf0\x48\x83\x0c\x24\x00");             /* the fence lock or [rsp], 0 */
    EXPECT_NO_ACCESS("\xc4\xe2\x6d\x90\x04\x8f");             /* vpgatherdd */
    EXPECT_NO_ACCESS("\x8b\x07\xe8\x00\x00\x00\x00");         /* a call lies between */
}

TEST(overwritten_registers) {
    EXPECT_SAMPLE("\x48\x8b\x00", 0, 8, ACCESS_READ); /* mov rax, [rax] */
    /* lea rax, [rip+0x20]; mov eax, [rax+4] */
    EXPECT_SAMPLE("\x48\x8d\x05\x20\x00\x00\x00\x8b\x40\x04", START + 7 + 0x24, 4, ACCESS_READ);
    EXPECT_SAMPLE("\x48\x89\xd8\x48\x8b\x00", 0xb000, 8, ACCESS_READ); /* mov rax, rbx; ... */
    /* mov [rdi], eax; add rdi, 8 */
    EXPECT_SAMPLE("\x89\x07\x48\x83\xc7\x08", 0xd000 - 8, 4, ACCESS_WRITE | ACCESS_CANDIDATE);
    /* mov [rdi], eax; xor edi, edi */
    EXPECT_SAMPLE("\x89\x07\x31\xff", 0, 4, ACCESS_WRITE | ACCESS_CANDIDATE);
}

TEST(a_branch_target_has_no_certain_predecessor) {
    EXPECT_SAMPLE("\x74\x02\x89\x07", 0xd000, 4, ACCESS_WRITE | ACCESS_CANDIDATE); /* je over it */
    /* At a loop's head, the loop's own load is likelier than the store before it. */
    struct access access;
    assert_true(access_before_interrupt(CODE("\x89\x07\x83\x3e\x00\x75\xfb"), START + 2, &REGISTERS,
                                        &access));
    assert_int_equal(access.address, 0x5000);
}

TEST(bytes_inside_an_instruction_are_not_one) {
    EXPECT_NO_ACCESS("\xb8\x00\x00\x89\x07"); /* mov eax, imm32, which ends like mov [rdi], eax */
}

TEST(watchpoint_hits_are_checked_against_the_word) {
    struct access access =
        access_at_watchpoint(CODE("\x88\x47\x03"), START + 3, &REGISTERS, 0xd000);
    assert_true(access.address == 0xd003 && access.size == 1 && access.flags == ACCESS_WRITE);
    access = access_at_watchpoint(CODE("\x88\x47\x03"), START + 3, &REGISTERS, 0xe000);
    assert_true(access.instruction == 0 && access.flags == ACCESS_IMPRECISE);
    access = access_at_watchpoint(CODE("\x48\x8b\x00"), START + 3, &REGISTERS, 0xe000);
    assert_true(access.address == 0xe000 && access.flags == ACCESS_READ);
    access = access_at_watchpoint(CODE("\x8b\x00"), START + 2, &REGISTERS, 0xe000);
    assert_int_equal(access.flags, ACCESS_READ | ACCESS_IMPRECISE);
    access = access_at_watchpoint(CODE("\xf3\xa4"), START, &REGISTERS, 0xd000 - 8); /* rep movsb */
    assert_int_equal(access.flags, ACCESS_WRITE | ACCESS_IMPRECISE);
}

RUN_TESTS(NULL, CASE(addressing_modes_and_operations), CASE(operands_that_move_no_shared_data),
          CASE(overwritten_registers), CASE(a_branch_target_has_no_certain_predecessor),
          CASE(bytes_inside_an_instruction_are_not_one),
          CASE(watchpoint_hits_are_checked_against_the_word))
