#include "analyzer/naming/inference.h"

#define STEPS_PER_TRACE 2000
#define STEPS_AFTER_ALLOCATION 40

struct effort {
    unsigned steps_left;
    bool wanted_callers;
};

static struct trace trace_begin(struct namer *namer, uint64_t location, const struct stack *callers,
                                struct effort *effort) {
    *effort = (struct effort){STEPS_PER_TRACE, false};
    return (struct trace){namer,
                          routine_at(namer_binary(namer, location), location_address(location)),
                          callers,
                          0,
                          &effort->steps_left,
                          &effort->wanted_callers,
                          g_hash_table_new(NULL, NULL)};
}

/* A stack slot that no variable claims may be where a register's variable is being put or fetched.
 */
static struct pointer trace_operand(const struct trace *trace, uint64_t pc,
                                    const struct instruction *instruction) {
    const struct address_form *address = &instruction->operands[0].address;
    struct pointer pointer = trace_address(trace, pc, address);
    if (!pointer.type && address->base == routine_architecture(trace->routine)->stack_register)
        pointer = trace_address(trace, pc + instruction->length, address);
    return pointer;
}

struct inference {
    struct pointer pointer;
    struct effort effort;
};

static const struct inference *infer(struct namer *namer, uint64_t instruction,
                                     const struct stack *callers) {
    bool fresh;
    struct inference *inference =
        namer_memo(namer, instruction, callers, sizeof *inference, &fresh);
    if (!fresh)
        return inference;
    struct trace trace = trace_begin(namer, instruction, callers, &inference->effort);
    struct instruction decoded;
    if (trace.routine &&
        function_decode(&trace.routine->function, location_address(instruction), &decoded) &&
        decoded.operand_count)
        inference->pointer = trace_operand(&trace, location_address(instruction), &decoded);
    g_hash_table_unref(trace.open_definitions);
    return inference;
}

struct pointer infer_from_access(struct namer *namer, uint64_t instruction,
                                 const struct stack *callers) {
    const struct inference *alone = infer(namer, instruction, NULL);
    bool settled = !callers || !alone->effort.wanted_callers ||
                   pointer_worth(&alone->pointer) == WORTH_A_FIELD;
    return (settled ? alone : infer(namer, instruction, callers))->pointer;
}

struct pointer infer_from_stack_offset(struct namer *namer, uint64_t location,
                                       const struct stack *callers, int64_t offset) {
    for (unsigned next = 0;; location = callers->frames[next++] - 1) {
        uint64_t pc = location_address(location);
        const struct routine *routine = routine_at(namer_binary(namer, location), pc);
        if (!routine)
            return (struct pointer){0};
        uint8_t base = routine_architecture(routine)->stack_register;
        struct pointer pointer = pointer_near_register(namer, routine, pc, base, offset);
        routine_normalise(routine, pc, &base, &offset);
        /* A frame's address is its caller's stack pointer. */
        if (pointer.type || base != FRAME_ADDRESS || offset < 0 || !callers ||
            next == callers->depth || !callers->frames[next])
            return pointer;
    }
}

/* The registers that hold a new block's address plus something. */
struct copies {
    uint32_t registers;
    int64_t added[MOST_REGISTERS];
    struct pointer best;
};

static void consider(struct copies *copies, uint8_t number, struct pointer pointer) {
    pointer.offset -= copies->added[number];
    bool is_bytes = pointer.type && pointer.type->size <= 1 && !pointer.type->fields;
    if (!is_bytes && pointer_worth(&pointer) > pointer_worth(&copies->best))
        copies->best = pointer;
}

static void follow_copies(const struct trace *trace, uint64_t pc,
                          const struct instruction *instruction, struct copies *copies) {
    const struct move *move = &instruction->move;
    for (uint8_t number = 0; number < MOST_REGISTERS; number++) {
        if (copies->registers & register_bit(number))
            consider(copies, number, pointer_in_register(trace, pc, number));
    }
    if (move->kind == MOVE_STORE && (copies->registers & register_bit(move->destination)))
        consider(copies, move->destination,
                 pointer_stored_at(trace->namer, trace_address(trace, pc, &move->source)));
    bool copied = move->kind == MOVE_VALUE && move->source.index == NO_REGISTER &&
                  (copies->registers & register_bit(move->source.base));
    copies->registers &=
        ~(instruction->written |
          (instruction->flow == FLOW_CALL ? routine_architecture(trace->routine)->call_clobbered
                                          : 0));
    if (copied) {
        copies->added[move->destination] =
            copies->added[move->source.base] + move->source.displacement;
        copies->registers |= register_bit(move->destination);
    }
}

/* Follows the usual path after a call. Returns true if the function hands the block to its caller.
 */
static bool follow_result(struct namer *namer, uint64_t return_address, struct copies *copies) {
    struct effort effort;
    struct trace trace = trace_begin(namer, return_address - 1, NULL, &effort);
    struct instruction instruction = {.flow = FLOW_NEXT};
    uint64_t pc = location_address(return_address);
    uint8_t result =
        trace.routine ? routine_architecture(trace.routine)->result_register : NO_REGISTER;
    copies->registers = register_bit(result);
    for (int step = 0;
         step < STEPS_AFTER_ALLOCATION && trace.routine && instruction.flow != FLOW_STOP &&
         function_decode(&trace.routine->function, pc, &instruction);
         step++) {
        follow_copies(&trace, pc, &instruction, copies);
        pc = instruction.flow == FLOW_JUMP ? instruction.target : pc + instruction.length;
    }
    g_hash_table_unref(trace.open_definitions);
    bool returned = instruction.flow == FLOW_STOP && (copies->registers & register_bit(result));
    if (returned)
        consider(copies, result, pointer_returned(namer, trace.routine));
    return returned || (trace.routine && trace.routine->binary->module->runtime);
}

struct pointer infer_from_allocation(struct namer *namer, const struct stack *allocation) {
    bool fresh;
    struct pointer *pointer = namer_memo(namer, 0, allocation, sizeof *pointer, &fresh);
    struct copies copies = {0};
    for (unsigned i = 0;
         fresh && allocation && i < allocation->depth && location_address(allocation->frames[i]);
         i++) {
        bool returned = follow_result(namer, allocation->frames[i], &copies);
        *pointer = copies.best;
        if (!returned || pointer_worth(pointer) == WORTH_A_FIELD)
            break;
    }
    return *pointer;
}
