/* Takes the input for a function of each architecture, and asks everything about each instruction.
 */
#include "common/code/access.h"
#include "common/code/flow.h"
#include "common/code/page_address.h"

#include <glib.h>
#include <stdlib.h>

#define START 0x10000
#define LONGEST_CODE 256

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t read_nothing(void *context, uint64_t address, void *buffer, size_t size) {
    (void)context, (void)address, (void)buffer, (void)size;
    return 0;
}

static void check_instruction(const struct function *function, uint64_t pc,
                              const struct instruction *instruction) {
    const struct move *move = &instruction->move;
    bool sets_register = move->kind != MOVE_NONE && move->kind != MOVE_STORE;
    if (pc + instruction->length > function->end ||
        (sets_register && !(instruction->written & register_bit(move->destination))) ||
        (instruction->operand_count && !instruction->operands[0].size))
        abort();
    struct registers registers;
    for (unsigned i = 0; i < MOST_REGISTERS; i++)
        registers.value[i] = hash_combine(pc, i);
    struct access accesses[MOST_AHEAD] = {0};
    access_before_interrupt(function, pc, &registers, accesses);
    accesses_ahead(function, pc, &registers, accesses);
    uint64_t word = accesses[0].address - accesses[0].address % WORD_SIZE;
    struct access hit = access_at_watchpoint(function, pc, &registers, word);
    if (hit.address >= word + WORD_SIZE && word + WORD_SIZE > word)
        abort();
    page_address_in(function, pc, move->destination, &word);
}

static void check_function(const struct architecture *architecture, const uint8_t *code,
                           size_t size) {
    g_autofree uint8_t *marks = g_malloc(size + 1);
    g_autofree struct edge *edges = g_new(struct edge, function_most_edges(size));
    struct function function = {.start = START,
                                .end = START + size,
                                .code = code,
                                .marks = marks,
                                .edges = edges,
                                .architecture = architecture};
    function_scan(&function);
    g_autofree void *memory = g_malloc(flow_graph_size(&function));
    const struct flow_graph *graph =
        flow_graph_init(memory, &function, (struct code_source){read_nothing, NULL});
    struct instruction instruction;
    for (uint64_t pc = START; function_decode(&function, pc, &instruction);
         pc += instruction.length) {
        check_instruction(&function, pc, &instruction);
        flow_decision_before(graph, pc, &(struct decision){0});
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > LONGEST_CODE)
        return 0;
    check_function(&aarch64_architecture, data, size);
    check_function(&x86_64_architecture, data, size);
    return 0;
}
