/* Control flow, and the arithmetic that makes addresses. An instruction that no class describes is
 * taken to change the register in its lowest bits, so it can lose an address but not falsify one.
 */
#include "common/arch/aarch64/encoding.h"

#define PAGE_BITS 12
#define LARGEST_SCALE_LOG 7

static void branch_to(const struct encoded *encoded, enum flow flow, int64_t distance,
                      struct instruction *instruction) {
    instruction->flow = flow;
    instruction->target = encoded->address + (uint64_t)distance * INSTRUCTION_SIZE;
}

static void jump_or_call(const struct encoded *encoded, struct instruction *instruction) {
    bool call = flag(encoded->word, 31);
    branch_to(encoded, call ? FLOW_CALL : FLOW_JUMP, signed_field(encoded->word, 25, 0),
              instruction);
    instruction->written = call ? register_bit(AARCH64_LINK) : 0;
}

static void conditional(const struct encoded *encoded, struct instruction *instruction) {
    branch_to(encoded, FLOW_BRANCH, signed_field(encoded->word, 23, 5), instruction);
}

static void on_bit(const struct encoded *encoded, struct instruction *instruction) {
    branch_to(encoded, FLOW_BRANCH, signed_field(encoded->word, 18, 5), instruction);
}

static void indirect(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t kind = field(encoded->word, 23, 21);
    instruction->flow = kind == 0 ? FLOW_JUMP : kind == 1 ? FLOW_CALL : FLOW_STOP;
    instruction->written = instruction->flow == FLOW_CALL ? register_bit(AARCH64_LINK) : 0;
}

static void stop(const struct encoded *encoded, struct instruction *instruction) {
    (void)encoded;
    instruction->flow = FLOW_STOP;
}

static void system_call(const struct encoded *encoded, struct instruction *instruction) {
    (void)encoded;
    instruction->written = register_bit(0);
}

/* Some sign or authenticate a pointer. */
static void hint(const struct encoded *encoded, struct instruction *instruction) {
    enum { NOP = 0, STRIP_LINK = 7, ON_X17 = 1, ON_LINK = 3 };
    uint32_t number = field(encoded->word, 11, 5);
    instruction->flow = number == NOP ? FLOW_PADDING : FLOW_NEXT;
    if (number == STRIP_LINK || number / 8 == ON_LINK)
        instruction->written = register_bit(AARCH64_LINK);
    else if (number / 8 == ON_X17)
        instruction->written = register_bit(17);
}

static void no_result(const struct encoded *encoded, struct instruction *instruction) {
    (void)encoded, (void)instruction;
}

static void result(const struct encoded *encoded, struct instruction *instruction) {
    instruction->written = register_bit(register_or_zero(encoded->word, 0));
}

static void result_or_stack(const struct encoded *encoded, struct instruction *instruction) {
    instruction->written = register_bit(register_or_stack(encoded->word, 0));
}

/* The forms that set the flags cannot write the stack pointer. */
static void sum(const struct encoded *encoded, struct instruction *instruction) {
    (flag(encoded->word, 29) ? result : result_or_stack)(encoded, instruction);
}

static void set_move(const struct encoded *encoded, enum move_kind kind, struct address_form source,
                     struct instruction *instruction) {
    if (instruction->written)
        instruction->move = (struct move){kind, register_or_stack(encoded->word, 0), source};
}

static void relative_address(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t word = encoded->word;
    unsigned shift = flag(word, 31) ? PAGE_BITS : 0;
    uint64_t distance = (uint64_t)signed_field(word, 23, 5) * 4 + field(word, 30, 29);
    result(encoded, instruction);
    set_move(encoded, shift ? MOVE_PAGE : MOVE_VALUE,
             offset_from(NO_REGISTER, (int64_t)(((encoded->address >> shift) + distance) << shift)),
             instruction);
}

static void add_constant(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t word = encoded->word;
    int64_t amount = field(word, 21, 10) << (flag(word, 22) ? 12 : 0);
    sum(encoded, instruction);
    if (flag(word, 31))
        set_move(encoded, MOVE_VALUE,
                 offset_from(register_or_stack(word, 5), flag(word, 30) ? -amount : amount),
                 instruction);
}

static void add_extended(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t word = encoded->word;
    sum(encoded, instruction);
    if (flag(word, 31) && !flag(word, 30) && flag(word, 14))
        set_move(encoded, MOVE_VALUE, extended_sum(word, field(word, 12, 10)), instruction);
}

static void add_shifted(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t word = encoded->word, shift = field(word, 15, 10);
    result(encoded, instruction);
    if (shift <= LARGEST_SCALE_LOG)
        set_move(encoded, MOVE_VALUE,
                 (struct address_form){0, register_or_zero(word, 5), register_or_zero(word, 16),
                                       (uint8_t)(1U << shift), INDEX_WHOLE},
                 instruction);
}

static void copy(const struct encoded *encoded, struct instruction *instruction) {
    result(encoded, instruction);
    set_move(encoded, MOVE_VALUE, offset_from(register_or_zero(encoded->word, 16), 0), instruction);
}

static void logic_with_constant(const struct encoded *encoded, struct instruction *instruction) {
    bool sets_flags = field(encoded->word, 30, 29) == 3;
    (sets_flags ? result : result_or_stack)(encoded, instruction);
}

/* lsl, and sbfiz and ubfiz, which widen an index as they scale it. */
static void bit_field(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t word = encoded->word, rotation = field(word, 21, 16);
    result(encoded, instruction);
    if (field(word, 15, 10) < rotation && rotation > 32)
        set_move(encoded, MOVE_PRODUCT,
                 offset_from(register_or_zero(word, 5), 1LL << (64 - rotation)), instruction);
}

static void conversion(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t kind = field(encoded->word, 18, 16);
    bool from_integer = kind == 2 || kind == 3 || kind == 7;
    (from_integer ? no_result : result)(encoded, instruction);
}

/* The first that fits applies. */
static const struct instruction_class CLASSES[] = {
    {0x7c000000, 0x14000000, jump_or_call},        /* b, bl */
    {0xff000000, 0x54000000, conditional},         /* b.cond */
    {0x7e000000, 0x34000000, conditional},         /* cbz, cbnz */
    {0x7e000000, 0x36000000, on_bit},              /* tbz, tbnz */
    {0xfe000000, 0xd6000000, indirect},            /* br, blr, ret, also authenticating */
    {0xffe0001f, 0xd4000001, system_call},         /* svc */
    {0xff000000, 0xd4000000, stop},                /* brk, hlt */
    {0xffff0000, 0x00000000, stop},                /* udf */
    {0xfffff01f, 0xd503201f, hint},                /* nop, bti, paciasp */
    {0xffe00000, 0xd5000000, no_result},           /* barriers, msr, dc */
    {0x1f000000, 0x10000000, relative_address},    /* adr, adrp */
    {0x1f800000, 0x11000000, add_constant},        /* add, sub */
    {0x1f800000, 0x11800000, result_or_stack},     /* addg, subg */
    {0x1f800000, 0x12000000, logic_with_constant}, /* and, orr, eor */
    {0xbfc00000, 0x93400000, bit_field},           /* sbfm, ubfm */
    {0x1f200000, 0x0b200000, add_extended},        /* add, sub */
    {0xdfe00000, 0x8b000000, add_shifted},         /* add with lsl */
    {0xffe0ffe0, 0xaa0003e0, copy},                /* mov */
    {0x1fe00000, 0x1a400000, no_result},           /* ccmp, ccmn */
    {0xffe0fc00, 0x9ac01000, result_or_stack},     /* irg */
    {0x5f20fc00, 0x1e200000, conversion},          /* fmov, fcvtzs, scvtf */
    {0x5f200000, 0x1e000000, conversion},          /* the same in fixed point */
    {0xbfe0ec00, 0x0e002c00, result},              /* smov, umov */
    {0x0e000000, 0x0e000000, no_result},           /* the rest of SIMD and floating point */
    {0xffa0f000, 0x04205000, result_or_stack},     /* addvl, addpl */
    {0x00000000, 0x00000000, result},
};

static bool decode(const uint8_t *code, size_t size, uint64_t address,
                   struct instruction *instruction) {
    if (size < INSTRUCTION_SIZE)
        return false;
    struct encoded encoded = {word_from(code), address, code + INSTRUCTION_SIZE,
                              size - INSTRUCTION_SIZE};
    *instruction = (struct instruction){.length = INSTRUCTION_SIZE};
    return aarch64_describe_memory(&encoded, instruction) ||
           describe_by_class(CLASSES, COUNT_OF(CLASSES), &encoded, instruction);
}

const struct architecture aarch64_architecture = {
    .scan = decode,
    .decode = decode,
    .register_count = AARCH64_REGISTER_COUNT,
    .stack_register = AARCH64_STACK,
    .frame_register = AARCH64_FRAME,
    .result_register = 0,
    .call_clobbered = 0x7ffff | 1U << AARCH64_LINK, /* x0 to x18 */
    .address_mask = AARCH64_ADDRESS_MASK,
    .traps_before_access = true,
    .atomic_helper_prefix = "__aarch64_",
};
