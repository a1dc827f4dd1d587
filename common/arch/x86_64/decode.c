#include "common/arch/arch.h"

#include "common/arch/x86_64/registers.h"
#include "linesman/format.h"

#include <Zydis/Zydis.h>

#define REGISTER_FORM 3 /* of the ModRM byte */

static bool decode_head(const uint8_t *code, size_t size, ZydisDecoder *decoder,
                        ZydisDecoderContext *context, ZydisDecodedInstruction *head) {
    return ZYAN_SUCCESS(
               ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)) &&
           ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(decoder, context, code, size, head));
}

static enum flow flow_of(const ZydisDecodedInstruction *head) {
    switch (head->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_INTERRUPT:
        return FLOW_STOP;
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
        return FLOW_PADDING;
    default:
        return head->mnemonic == ZYDIS_MNEMONIC_UD2 || head->mnemonic == ZYDIS_MNEMONIC_HLT
                   ? FLOW_STOP
                   : FLOW_NEXT;
    }
}

static void describe_flow(const ZydisDecodedInstruction *head, uint64_t address,
                          struct instruction *instruction) {
    *instruction = (struct instruction){.length = head->length, .flow = flow_of(head)};
    instruction->atomic =
        (head->attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
        (head->mnemonic == ZYDIS_MNEMONIC_XCHG && (head->attributes & ZYDIS_ATTRIB_HAS_MODRM) &&
         head->raw.modrm.mod != REGISTER_FORM);
    if (head->raw.imm[0].is_relative)
        instruction->target = address + head->length + (uint64_t)head->raw.imm[0].value.s;
}

static bool scan(const uint8_t *code, size_t size, uint64_t address,
                 struct instruction *instruction) {
    ZydisDecoder decoder;
    ZydisDecodedInstruction head;
    if (!decode_head(code, size, &decoder, NULL, &head))
        return false;
    describe_flow(&head, address, instruction);
    return true;
}

static uint8_t dwarf_number(ZydisRegister reg) {
    /* Zydis counts rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi. */
    static const uint8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
        return NO_REGISTER;
    return numbers[whole - ZYDIS_REGISTER_RAX];
}

/* Fails where the general registers do not give the address: thread-local data, gathers, and
 * 32-bit addressing. */
static bool address_form_of(const ZydisDecodedInstruction *head, const ZydisDecodedOperand *operand,
                            uint64_t address, struct address_form *form) {
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB || operand->mem.segment == ZYDIS_REGISTER_FS ||
        operand->mem.segment == ZYDIS_REGISTER_GS || head->address_width != 64)
        return false;
    *form =
        (struct address_form){operand->mem.disp.value, dwarf_number(operand->mem.base),
                              dwarf_number(operand->mem.index), operand->mem.scale, INDEX_WHOLE};
    if (operand->mem.base == ZYDIS_REGISTER_RIP)
        form->displacement += (int64_t)(address + head->length);
    return true;
}

static bool is_exchange(ZydisMnemonic mnemonic) {
    return mnemonic == ZYDIS_MNEMONIC_XCHG || mnemonic == ZYDIS_MNEMONIC_CMPXCHG ||
           mnemonic == ZYDIS_MNEMONIC_CMPXCHG8B || mnemonic == ZYDIS_MNEMONIC_CMPXCHG16B ||
           mnemonic == ZYDIS_MNEMONIC_BTS;
}

/* Whether a memory operand is one that Zydis lists although no data moves at that address. */
static bool is_phantom(const ZydisDecodedInstruction *head, const ZydisDecodedOperand *operands) {
    switch (head->meta.category) {
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
        return true;
    case ZYDIS_CATEGORY_BITBYTE: /* a bit number in a register can reach beyond the operand */
        return head->operand_count_visible == 2 && operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
    default: /* compilers write a fence as `lock or [rsp], 0` */
        return head->mnemonic == ZYDIS_MNEMONIC_CLFLUSH ||
               (head->mnemonic == ZYDIS_MNEMONIC_OR && (head->attributes & ZYDIS_ATTRIB_HAS_LOCK) &&
                operands[0].mem.base == ZYDIS_REGISTER_RSP &&
                operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operands[1].imm.value.u == 0);
    }
}

static bool is_masked(const ZydisDecodedInstruction *head) {
    return (head->avx.mask.reg > ZYDIS_REGISTER_K0 && head->avx.mask.reg <= ZYDIS_REGISTER_K7) ||
           head->mnemonic == ZYDIS_MNEMONIC_VMASKMOVPS ||
           head->mnemonic == ZYDIS_MNEMONIC_VMASKMOVPD ||
           head->mnemonic == ZYDIS_MNEMONIC_VPMASKMOVD ||
           head->mnemonic == ZYDIS_MNEMONIC_VPMASKMOVQ;
}

static void add_memory_operand(const ZydisDecodedInstruction *head,
                               const ZydisDecodedOperand *operand, uint64_t address,
                               struct instruction *instruction) {
    bool string = head->meta.category == ZYDIS_CATEGORY_STRINGOP;
    struct memory_operand memory = {.size = operand->size / 8, .advances = string};
    if (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM || memory.size == 0 ||
        (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && !string) ||
        instruction->operand_count == COUNT_OF(instruction->operands) ||
        !address_form_of(head, operand, address, &memory.address))
        return;
    memory.flags =
        (uint8_t)((operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? ACCESS_READ : 0) |
                  (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? ACCESS_WRITE : 0) |
                  (is_exchange(head->mnemonic) ? ACCESS_EXCHANGE : 0) |
                  (instruction->atomic ? ACCESS_ATOMIC : 0) |
                  (is_masked(head) ? ACCESS_IMPRECISE : 0));
    instruction->operands[instruction->operand_count++] = memory;
}

static uint8_t whole_register(const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size == 64
               ? dwarf_number(operand->reg.value)
               : NO_REGISTER;
}

static struct move value_move(uint8_t destination, uint8_t base, int64_t displacement) {
    return (struct move){
        MOVE_VALUE, destination, {displacement, base, NO_REGISTER, 0, INDEX_WHOLE}};
}

static struct move move_of_mov(const ZydisDecodedInstruction *head,
                               const ZydisDecodedOperand *operands, uint64_t address) {
    uint8_t to = whole_register(&operands[0]), from = whole_register(&operands[1]);
    struct move move = {.kind = MOVE_NONE};
    if (to != NO_REGISTER && from != NO_REGISTER)
        return value_move(to, from, 0);
    if (operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[0].size >= 32 &&
        operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return value_move(dwarf_number(operands[0].reg.value), NO_REGISTER,
                          operands[0].size == 32 ? (uint32_t)operands[1].imm.value.u
                                                 : operands[1].imm.value.s);
    const ZydisDecodedOperand *memory = &operands[to != NO_REGISTER];
    if ((to != NO_REGISTER || from != NO_REGISTER) && memory->type == ZYDIS_OPERAND_TYPE_MEMORY &&
        address_form_of(head, memory, address, &move.source)) {
        move.destination = to != NO_REGISTER ? to : from;
        move.kind = head->mnemonic == ZYDIS_MNEMONIC_LEA ? MOVE_VALUE
                    : to != NO_REGISTER                  ? MOVE_LOAD
                                                         : MOVE_STORE;
    }
    return move;
}

static struct move move_of(const ZydisDecodedInstruction *head, const ZydisDecodedOperand *operands,
                           uint64_t address) {
    if (head->mnemonic == ZYDIS_MNEMONIC_MOV || head->mnemonic == ZYDIS_MNEMONIC_LEA)
        return move_of_mov(head, operands, address);
    uint8_t to = head->operand_count_visible ? whole_register(&operands[0]) : NO_REGISTER;
    bool add = head->mnemonic == ZYDIS_MNEMONIC_ADD,
         subtract = head->mnemonic == ZYDIS_MNEMONIC_SUB;
    if (to == NO_REGISTER)
        return (struct move){.kind = MOVE_NONE};
    const ZydisDecodedOperand *last = &operands[head->operand_count_visible - 1];
    if (head->mnemonic == ZYDIS_MNEMONIC_SHL && last->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
        last->imm.value.u < 32)
        return (struct move){
            MOVE_PRODUCT, to, {1LL << last->imm.value.u, to, NO_REGISTER, 0, INDEX_WHOLE}};
    if (head->mnemonic == ZYDIS_MNEMONIC_IMUL && last->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return (struct move){
            MOVE_PRODUCT,
            to,
            {last->imm.value.s, whole_register(&operands[1]), NO_REGISTER, 0, INDEX_WHOLE}};
    if (head->mnemonic == ZYDIS_MNEMONIC_INC || head->mnemonic == ZYDIS_MNEMONIC_DEC)
        return value_move(to, to, head->mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1);
    if ((add || subtract) && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return value_move(to, to, add ? operands[1].imm.value.s : -operands[1].imm.value.s);
    if (add && whole_register(&operands[1]) != NO_REGISTER)
        return (struct move){MOVE_VALUE, to, {0, to, whole_register(&operands[1]), 1, INDEX_WHOLE}};
    return (struct move){.kind = MOVE_NONE};
}

static bool decode(const uint8_t *code, size_t size, uint64_t address,
                   struct instruction *instruction) {
    ZydisDecoder decoder;
    ZydisDecoderContext context;
    ZydisDecodedInstruction head;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!decode_head(code, size, &decoder, &context, &head) ||
        !ZYAN_SUCCESS(
            ZydisDecoderDecodeOperands(&decoder, &context, &head, operands, head.operand_count)))
        return false;
    describe_flow(&head, address, instruction);
    for (unsigned i = 0; i < head.operand_count; i++) {
        const ZydisDecodedOperand *operand = &operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !is_phantom(&head, operands))
            add_memory_operand(&head, operand, address, instruction);
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            instruction->written |= register_bit(dwarf_number(operand->reg.value));
    }
    if (head.meta.category == ZYDIS_CATEGORY_SYSCALL)
        instruction->written |= register_bit(dwarf_number(ZYDIS_REGISTER_RAX));
    instruction->move = move_of(&head, operands, address);
    if (instruction->move.destination == NO_REGISTER)
        instruction->move.kind = MOVE_NONE;
    return true;
}

const struct architecture x86_64_architecture = {
    .scan = scan,
    .decode = decode,
    .register_count = X86_64_REGISTER_COUNT,
    .stack_register = X86_64_STACK,
    .frame_register = X86_64_FRAME,
    .result_register = 0,
    .call_clobbered = 0x0f37, /* rax, rdx, rcx, rsi, rdi and r8 to r11 */
    .address_mask = UINT64_MAX,
};
