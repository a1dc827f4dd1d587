#include "common/code/access.h"

#include "linesman/format.h"

#define MOST_SKID 4
#define MOST_STEPS_TO_BASE 4
#define MOST_STEPS_AHEAD 16

/* The registers as they were before the instructions stepped back over so far. */
struct past {
    const struct function *function;
    uint64_t pc;
    struct registers registers;
    uint32_t unknown;
    bool certain;
};

static void undo(struct past *past, const struct instruction *instruction) {
    const struct move *move = &instruction->move;
    uint32_t lost = instruction->written;
    if (move->kind == MOVE_VALUE && move->source.base == move->destination &&
        move->source.index == NO_REGISTER) {
        past->registers.value[move->destination] -= (uint64_t)move->source.displacement;
        lost &= ~register_bit(move->destination);
    }
    past->unknown |= lost;
}

static bool is_computable(const struct move *move, uint32_t unknown) {
    return (move->kind == MOVE_VALUE || move->kind == MOVE_PAGE) &&
           !(address_form_registers(&move->source) & unknown);
}

static bool step_back(struct past *past, struct instruction *instruction) {
    bool certain;
    past->pc = function_predecessor(past->function, past->pc, &certain);
    if (!function_decode(past->function, past->pc, instruction) || instruction->flow == FLOW_CALL)
        return false;
    past->certain &= certain;
    undo(past, instruction);
    return true;
}

/* An overwritten base can often be had from the instruction that set it, as in
 * `lea rax, [rip+x]; mov eax, [rax]`. */
static uint64_t address_in(struct past past, struct address_form form) {
    uint32_t lost = address_form_registers(&form) & past.unknown;
    if (!lost)
        return address_form_evaluate(&form, &past.registers);
    if (form.base == NO_REGISTER || form.base == form.index || lost != 1U << form.base)
        return 0;
    struct registers at_access = past.registers;
    struct instruction earlier;
    past.certain = true;
    for (int step = 0; step < MOST_STEPS_TO_BASE && step_back(&past, &earlier); step++) {
        if (!(earlier.written & lost))
            continue;
        if (!past.certain || !is_computable(&earlier.move, past.unknown) ||
            earlier.move.destination != form.base)
            break;
        at_access.value[form.base] = address_form_evaluate(&earlier.move.source, &past.registers);
        return address_form_evaluate(&form, &at_access);
    }
    return 0;
}

static struct access access_of(const struct function *function, uint64_t pc,
                               const struct memory_operand *operand, uint64_t address) {
    return (struct access){pc, address & function->architecture->address_mask, operand->size,
                           operand->flags};
}

bool access_at_breakpoint(const struct function *function, uint64_t pc,
                          const struct registers *registers, struct access *access) {
    struct instruction instruction;
    if (!function_decode(function, pc, &instruction) || !instruction.operand_count)
        return false;
    const struct memory_operand *operand = &instruction.operands[0];
    *access = access_of(function, pc, operand, address_form_evaluate(&operand->address, registers));
    return true;
}

bool access_before_interrupt(const struct function *function, uint64_t pc,
                             const struct registers *registers, struct access *access) {
    struct past past = {function, pc, *registers, 0, true};
    struct instruction instruction;
    /* A repeating string instruction is interrupted in its middle. */
    bool repeating = function_decode(function, pc, &instruction) && instruction.operand_count &&
                     instruction.operands[0].advances;
    for (int step = 0; !repeating && step < MOST_SKID && step_back(&past, &instruction); step++) {
        const struct memory_operand *operand = &instruction.operands[0];
        if (!instruction.operand_count || operand->advances)
            continue;
        *access = access_of(function, past.pc, operand, address_in(past, operand->address));
        if (step > 0 || !past.certain)
            access->flags |= ACCESS_CANDIDATE;
        return true;
    }
    if (!access_at_breakpoint(function, pc, registers, access))
        return false;
    access->flags |= ACCESS_CANDIDATE;
    return true;
}

static bool starts_block(const struct function *function, uint64_t pc) {
    struct instruction before;
    return function_is_branch_target(function, pc) ||
           !function_decode(function, function_falls_from(function, pc), &before) ||
           before.flow > FLOW_PADDING;
}

unsigned accesses_ahead(const struct function *function, uint64_t pc,
                        const struct registers *registers, struct access ahead[MOST_AHEAD]) {
    if (!starts_block(function, pc))
        return 0;
    struct registers future = *registers;
    struct instruction next;
    uint32_t unknown = 0;
    unsigned count = 0;
    for (int step = 0; step < MOST_STEPS_AHEAD && count < MOST_AHEAD &&
                       function_decode(function, pc, &next) && next.flow <= FLOW_PADDING;
         step++, pc += next.length) {
        const struct memory_operand *operand = &next.operands[0];
        if (next.operand_count) {
            bool known = !(address_form_registers(&operand->address) & unknown);
            ahead[count] = access_of(function, pc, operand,
                                     known ? address_form_evaluate(&operand->address, &future) : 0);
            ahead[count++].flags |= ACCESS_CANDIDATE;
        }
        bool computable = is_computable(&next.move, unknown);
        unknown |= next.written;
        if (computable) {
            future.value[next.move.destination] = address_form_evaluate(&next.move.source, &future);
            unknown &= ~register_bit(next.move.destination);
        }
    }
    return count;
}

static bool touches(uint64_t address, uint64_t size, uint64_t word) {
    return address < word + WORD_SIZE && word < address + size;
}

/* A string instruction has moved on by the time of the trap, by up to a few lines. */
static bool string_access(uint64_t pc, const struct instruction *instruction,
                          const struct registers *registers, uint64_t word, struct access *access) {
    uint64_t nearest = UINT64_MAX;
    for (unsigned i = 0; i < instruction->operand_count && instruction->operands[i].advances; i++) {
        uint64_t reached = address_form_evaluate(&instruction->operands[i].address, registers);
        uint64_t distance = MAX(reached, word) - MIN(reached, word);
        if (distance < nearest) {
            nearest = distance;
            *access = (struct access){pc, word, WORD_SIZE,
                                      instruction->operands[i].flags | ACCESS_IMPRECISE};
        }
    }
    return nearest <= 4 * KIB;
}

/* Linux blames the nearest watchpoint for a trap that matches none, so the address is checked. */
static struct access access_about_to_trip(const struct function *function, uint64_t pc,
                                          const struct registers *registers, uint64_t word) {
    struct access access = {0};
    if (access_at_breakpoint(function, pc, registers, &access) &&
        touches(access.address, access.size, word))
        return access;
    bool may_reach = access.flags & ACCESS_IMPRECISE;
    return (struct access){may_reach ? pc : 0, word, WORD_SIZE,
                           may_reach ? access.flags : ACCESS_IMPRECISE};
}

struct access access_at_watchpoint(const struct function *function, uint64_t pc,
                                   const struct registers *registers, uint64_t word) {
    struct access unknown = {0, word, WORD_SIZE, ACCESS_IMPRECISE}, access;
    if (!function)
        return unknown;
    if (function->architecture->traps_before_access)
        return access_about_to_trip(function, pc, registers, word);
    /* The trap comes right after the access, so no branch lies between. */
    struct past past = {function, function_preceding(function, pc), *registers, 0, true};
    struct instruction instruction;
    if (function_decode(function, past.pc, &instruction) && instruction.operand_count &&
        instruction.flow == FLOW_NEXT) {
        if (string_access(past.pc, &instruction, registers, word, &access))
            return access;
        undo(&past, &instruction);
        const struct memory_operand *operand = &instruction.operands[0];
        access = access_of(function, past.pc, operand, address_in(past, operand->address));
        if (access.address && touches(access.address, access.size, word))
            return access;
        if (!access.address) {
            bool whole_word = access.size == WORD_SIZE;
            return (struct access){past.pc, word, WORD_SIZE,
                                   access.flags | (whole_word ? 0 : ACCESS_IMPRECISE)};
        }
    }
    if (function_decode(function, pc, &instruction) &&
        string_access(pc, &instruction, registers, word, &access))
        return access;
    return unknown;
}
