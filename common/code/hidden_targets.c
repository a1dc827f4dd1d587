#include "common/code/flow_graph.h"

#define MOST_STEPS_TO_TABLE 12
#define MOST_ENTRIES 4096
/* Some cases may lie in a part that was moved away. */
#define MOST_MISSES 8
#define MOST_FOREIGN_INSTRUCTIONS 256

typedef void target_handler(struct flow_graph *graph, uint64_t pc, uint64_t target);

static unsigned read_table(struct flow_graph *graph, uint64_t pc, uint64_t table, uint64_t end,
                           size_t entry_size, target_handler *found) {
    unsigned count = 0;
    for (uint64_t index = 0, misses = 0; index < MOST_ENTRIES && misses < MOST_MISSES; index++) {
        union {
            int32_t distance;
            uint64_t address;
        } entry;
        uint64_t place = table + index * entry_size;
        if (place >= end ||
            graph->source.read(graph->source.context, place, &entry, entry_size) != entry_size)
            break;
        uint64_t target =
            entry_size == sizeof entry.distance ? table + (uint64_t)entry.distance : entry.address;
        bool fits = function_has_instruction(graph->function, target);
        misses = fits ? 0 : misses + 1;
        count += fits;
        if (fits)
            found(graph, pc, target);
    }
    return count;
}

/* The constant address that an instruction takes or indexes, or 0. */
static uint64_t constant_in(const struct instruction *instruction, bool *is_indexed) {
    *is_indexed = instruction->operand_count;
    const struct address_form *form =
        *is_indexed ? &instruction->operands[0].address : &instruction->move.source;
    bool fits = *is_indexed ? form->index != NO_REGISTER && form->scale == sizeof(uint64_t)
                            : instruction->move.kind == MOVE_VALUE && form->index == NO_REGISTER;
    return fits && form->base == NO_REGISTER ? (uint64_t)form->displacement : 0;
}

/* A table ends before the next thing that the function refers to. */
static uint64_t end_of_table(const struct function *function, uint64_t table) {
    uint64_t end = UINT64_MAX;
    struct instruction instruction;
    bool is_indexed;
    for (uint64_t at = function->start; function_decode(function, at, &instruction);
         at += instruction.length) {
        uint64_t other = constant_in(&instruction, &is_indexed);
        end = other > table ? MIN(end, other) : end;
    }
    return end;
}

static unsigned try_table(struct flow_graph *graph, uint64_t pc,
                          const struct instruction *instruction, target_handler *found) {
    bool is_indexed;
    int32_t first;
    uint64_t table = constant_in(instruction, &is_indexed);
    /* Most constants are no table, and finding a table's end takes long. */
    if (!table ||
        graph->source.read(graph->source.context, table, &first, sizeof first) != sizeof first ||
        (!is_indexed && table + (uint64_t)first - graph->function->start + MIB >
                            graph->function->end - graph->function->start + 2 * MIB))
        return 0;
    return read_table(graph, pc, table, end_of_table(graph->function, table),
                      is_indexed ? sizeof(uint64_t) : sizeof first, found);
}

static unsigned table_targets(struct flow_graph *graph, uint64_t pc, target_handler *found) {
    const struct function *function = graph->function;
    struct instruction instruction;
    unsigned count = 0;
    uint64_t at = pc;
    for (int step = 0;
         !count && step < MOST_STEPS_TO_TABLE && function_decode(function, at, &instruction);
         step++) {
        count = try_table(graph, pc, &instruction, found);
        at = function_is_branch_target(function, at) ? 0 : function_falls_from(function, at);
    }
    if (count || function->end - function->start > 16 * KIB)
        return count;
    /* The table's address was taken ahead of a loop, so it may be any of the function's. */
    for (at = function->start; function_decode(function, at, &instruction);
         at += instruction.length)
        count += instruction.operand_count ? 0 : try_table(graph, pc, &instruction, found);
    return count;
}

/* Reads on for as long as a branch so far leads further. */
static unsigned return_targets(struct flow_graph *graph, uint64_t pc, uint64_t at,
                               target_handler *found) {
    unsigned count = 0;
    uint64_t furthest = at;
    for (int step = 0; step < MOST_FOREIGN_INSTRUCTIONS && at <= furthest; step++) {
        uint8_t code[16];
        struct instruction instruction;
        if (!graph->function->architecture->scan(
                code, graph->source.read(graph->source.context, at, code, sizeof code), at,
                &instruction))
            break;
        uint64_t target = instruction.flow == FLOW_CALL ? 0 : instruction.target;
        if (target != graph->function->start && function_has_instruction(graph->function, target)) {
            found(graph, pc, target);
            count++;
        } else if (target - at < 4 * KIB) {
            furthest = MAX(furthest, target);
        }
        at += instruction.length;
        furthest = instruction.flow == FLOW_JUMP || instruction.flow == FLOW_STOP
                       ? furthest
                       : MAX(furthest, at);
    }
    return count;
}

unsigned flow_hidden_targets(struct flow_graph *graph, uint64_t pc, const struct instruction *jump,
                             target_handler *found) {
    if (!jump->target)
        return table_targets(graph, pc, found);
    return function_has_instruction(graph->function, jump->target)
               ? 0
               : return_targets(graph, pc, jump->target, found);
}
