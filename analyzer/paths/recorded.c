#include "analyzer/paths/recorded.h"

#include "analyzer/model/each.h"
#include "analyzer/naming/routine.h"

#define LONGEST_RUN 256

static bool has_turn_at(const GArray *turns, uint64_t location) {
    EACH_ELEMENT (struct turn, turn, turns) {
        if (turn->from == location)
            return true;
    }
    return false;
}

static const struct function *function_of(struct namer *namer, uint64_t location) {
    const struct routine *routine =
        routine_at(namer_binary(namer, location), location_address(location));
    return routine ? &routine->function : NULL;
}

/* Between two records the code ran straight, so no branch there was taken. Fails if it cannot have,
 * as after an interrupt, or on coming to a branch for the second time. */
static bool add_run(struct namer *namer, uint64_t start, uint64_t end, GArray *turns) {
    const struct function *function = function_of(namer, end);
    uint64_t module = location_module(end), pc = location_address(end);
    struct instruction instruction;
    for (int step = 0; function && location_make(module, pc) != start; step++) {
        pc = function_falls_from(function, pc);
        if (step == LONGEST_RUN || !function_decode(function, pc, &instruction) ||
            instruction.flow == FLOW_CALL || has_turn_at(turns, location_make(module, pc)))
            return false;
        if (instruction.flow == FLOW_BRANCH)
            g_array_append_vals(
                turns,
                &(struct turn){.kind = TURN_NOT_TAKEN,
                               .from = location_make(module, pc),
                               .to = location_make(module, pc + instruction.length)},
                1);
    }
    return true;
}

GArray *turns_recorded(struct namer *namer, uint64_t location, const struct event_details *sample) {
    GArray *turns = NEW_ARRAY(struct turn);
    unsigned returns = 0; /* whose calls are yet to come */
    for (const struct branch *branch = sample->branches;
         branch < sample->branches + sample->branch_count; location = branch++->from) {
        if (branch->flags.speculation == BRANCH_ON_WRONG_PATH)
            break;
        if (!returns &&
            (!add_run(namer, branch->to, location, turns) || has_turn_at(turns, branch->from)))
            break;
        const struct function *function = function_of(namer, branch->from);
        struct instruction instruction = {.flow = FLOW_BRANCH};
        if (function && !function_decode(function, location_address(branch->from), &instruction))
            break;
        if (returns || instruction.flow == FLOW_STOP) {
            returns += instruction.flow == FLOW_STOP;
            returns -= instruction.flow == FLOW_CALL;
            continue;
        }
        bool stays = !function || function == function_of(namer, branch->to);
        struct turn turn = {instruction.target ? TURN_CALL : TURN_INDIRECT_CALL,
                            branch->from,
                            branch->to,
                            branch->flags.cycles,
                            branch->flags.cycles != 0,
                            0,
                            0};
        if (instruction.flow != FLOW_CALL)
            turn.kind = instruction.flow == FLOW_BRANCH ? TURN_TAKEN
                        : stays                         ? TURN_CASE
                                                        : TURN_TAIL_CALL;
        if (turn.kind != TURN_CASE || !instruction.target)
            g_array_append_val(turns, turn);
    }
    return turns;
}
