#include "analyzer/paths/inferred.h"

#include "analyzer/model/each.h"
#include "analyzer/naming/routine.h"

#define MOST_DECISIONS 24 /* in one function */
#define MOST_TAIL_CALLS 3

struct inference {
    struct namer *namer;
    const GArray *routes;
    GArray *turns;
};

static uint64_t beside(uint64_t location, uint64_t address) {
    return location_make(location_module(location), address);
}

static void add(struct inference *inference, struct turn turn) {
    g_array_append_val(inference->turns, turn);
}

static const struct routine *routine_of(struct inference *inference, uint64_t location) {
    return routine_at(namer_binary(inference->namer, location), location_address(location));
}

/* The one route that was seen into a join, or NULL. */
static const struct route_count *observed_route(const struct inference *inference, uint64_t join,
                                                unsigned *tried) {
    const struct route_count *only = NULL;
    unsigned routes = 0;
    *tried = 0;
    for (guint i = 0; inference->routes && i < inference->routes->len; i++) {
        const struct route_count *count = &g_array_index(inference->routes, struct route_count, i);
        if (count->join != join)
            continue;
        *tried += count->hits;
        routes += count->route != 0;
        only = count->route ? count : only;
    }
    return routes == 1 ? only : NULL;
}

static void add_decisions(struct inference *inference, uint64_t location) {
    static const enum turn_kind kinds[] = {[DECISION_TAKEN] = TURN_TAKEN,
                                           [DECISION_NOT_TAKEN] = TURN_NOT_TAKEN,
                                           [DECISION_CASE] = TURN_CASE,
                                           [DECISION_JOIN] = TURN_UNDECIDED};
    const struct binary *binary = namer_binary(inference->namer, location);
    const struct routine *routine =
        binary && !binary->module->runtime ? routine_of(inference, location) : NULL;
    const struct flow_graph *graph = routine ? routine_flow(routine) : NULL;
    uint64_t pc = location_address(location);
    struct turn turn = {0};
    struct decision decision;
    for (int count = 0;
         graph && count < MOST_DECISIONS && flow_decision_before(graph, pc, &decision); count++) {
        unsigned tried;
        const struct route_count *route =
            decision.route_count ? observed_route(inference, beside(location, decision.to), &tried)
                                 : NULL;
        if (route) {
            decision.earlier = decision.from = location_address(route->route);
            decision.kind = flow_decision_between(graph, decision.from, decision.to);
            /* The evidence goes with the next decision, which is what chose the route. */
            turn.seen = route->hits;
            turn.tried = tried;
        }
        pc = decision.earlier;
        if (decision.kind == DECISION_NONE)
            continue;
        turn.kind = kinds[decision.kind];
        turn.from = beside(location, decision.from ? decision.from : decision.to);
        turn.to = decision.from ? beside(location, decision.to) : 0;
        add(inference, turn);
        turn = (struct turn){0};
    }
}

/* Counts the ways from the function at `entry` to the one at `goal` through jumps alone. `way`
 * receives the jumps of one of them, from the first. */
static unsigned find_tail_calls(struct inference *inference, uint64_t entry, uint64_t goal,
                                unsigned depth, uint64_t *way) {
    const struct routine *routine = depth < MOST_TAIL_CALLS ? routine_of(inference, entry) : NULL;
    const struct function *function = routine ? &routine->function : NULL;
    unsigned count = 0;
    struct instruction jump;
    for (uint64_t pc = function ? function->start : 0;
         function && count < 2 && function_decode(function, pc, &jump); pc += jump.length) {
        /* A jump through a pointer could lead anywhere. */
        if (jump.flow == FLOW_JUMP && !jump.target)
            return 2;
        if ((jump.flow != FLOW_JUMP && jump.flow != FLOW_BRANCH) || !jump.target ||
            jump.target - function->start < function->end - function->start)
            continue;
        uint64_t rest[MOST_TAIL_CALLS + 1] = {0}, target = beside(entry, jump.target);
        unsigned ways =
            target == goal ? 1 : find_tail_calls(inference, target, goal, depth + 1, rest);
        if (ways) {
            way[0] = beside(entry, pc);
            memcpy(way + 1, rest, MOST_TAIL_CALLS * sizeof *rest);
        }
        count += ways;
    }
    return count;
}

/* A function that ends in a jump to another leaves no frame behind. */
static void add_tail_calls(struct inference *inference, uint64_t called, uint64_t inner) {
    const struct routine *target = routine_of(inference, called),
                         *goal = routine_of(inference, inner);
    if (!target || !goal || target == goal || routine_is_part_of(goal, target))
        return;
    uint64_t way[MOST_TAIL_CALLS + 1] = {0};
    if (find_tail_calls(inference, called, beside(inner, goal->function.start), 0, way) != 1) {
        add(inference, (struct turn){.kind = TURN_UNDECIDED, .from = called});
        return;
    }
    for (unsigned i = MOST_TAIL_CALLS; i-- > 0;) {
        if (!way[i])
            continue;
        add(inference, (struct turn){.kind = TURN_TAIL_CALL, .from = way[i], .to = inner});
        add_decisions(inference, inner = way[i]);
    }
}

/* Returns where the call is. */
static uint64_t add_call(struct inference *inference, uint64_t return_address, uint64_t inner) {
    const struct routine *routine = routine_of(inference, return_address - 1);
    uint64_t pc =
        routine ? function_preceding(&routine->function, location_address(return_address)) : 0;
    struct instruction call;
    struct turn turn = {.kind = TURN_CALL, .from = return_address - 1, .to = inner};
    if (routine && function_decode(&routine->function, pc, &call) && call.flow == FLOW_CALL) {
        struct symbol symbol;
        /* The way to another module is a stub, or a slot at a fixed address. */
        bool through_slot =
            call.operand_count && !address_form_registers(&call.operands[0].address);
        bool leaves = location_module(inner) != location_module(return_address);
        turn.kind = call.target || (through_slot && leaves) ? TURN_CALL : TURN_INDIRECT_CALL;
        if (call.target && (!leaves || binary_symbol_at(routine->binary, call.target, &symbol)))
            add_tail_calls(inference, turn.to = beside(return_address, call.target), inner);
    }
    add(inference, turn);
    return turn.from;
}

GArray *turns_infer(struct namer *namer, uint64_t location, const struct stack *callers,
                    const GArray *routes) {
    struct inference inference = {namer, routes, NEW_ARRAY(struct turn)};
    add_decisions(&inference, location);
    for (unsigned i = 0; callers && i < callers->depth && location_address(callers->frames[i]);
         i++) {
        location = add_call(&inference, callers->frames[i], location);
        add_decisions(&inference, location);
    }
    return inference.turns;
}
