#include "common/code/flow_graph.h"

static bool dominates(const struct flow_graph *graph, uint32_t block, uint32_t other) {
    while (graph->blocks[other].rank < graph->blocks[block].rank)
        other = graph->blocks[other].dominator;
    return other == block;
}

enum decision_kind flow_decision_between(const struct flow_graph *graph, uint64_t from,
                                         uint64_t to) {
    struct instruction last;
    if (!function_decode(graph->function, from, &last))
        return DECISION_NONE;
    if (last.flow == FLOW_BRANCH && last.target != from + last.length)
        return to == from + last.length ? DECISION_NOT_TAKEN : DECISION_TAKEN;
    return last.flow == FLOW_JUMP && !last.target ? DECISION_CASE : DECISION_NONE;
}

static struct decision way_into(const struct flow_graph *graph, uint32_t block) {
    const struct flow_block *blocks = graph->blocks;
    uint64_t start = graph->function->start;
    uint32_t dominator = blocks[block].dominator;
    struct decision decision = {.to = start + blocks[block].start,
                                .earlier =
                                    dominator == OUTSIDE ? 0 : start + blocks[dominator].last};
    unsigned count = 0;
    bool all_direct = true;
    for (uint32_t at = blocks[block].first_in; at != NO_LINK; at = graph->links[at].next_in) {
        const struct flow_link *link = &graph->links[at];
        /* What comes back to a block from within its loop has been through it before. */
        if (!blocks[link->from].rank || dominates(graph, block, link->from))
            continue;
        all_direct &= link->is_direct;
        decision.routes[count++ % MOST_ROUTES] = start + blocks[link->from].last;
    }
    if (count == 1 && dominator != OUTSIDE) {
        decision.from = decision.earlier;
        decision.kind = flow_decision_between(graph, decision.from, decision.to);
    } else if (block != 1) {
        decision.kind = DECISION_JOIN;
        decision.route_count = all_direct && count <= MOST_ROUTES ? count : 0;
    }
    return decision;
}

bool flow_decision_before(const struct flow_graph *graph, uint64_t pc, struct decision *decision) {
    const struct function *function = graph->function;
    for (; pc >= function->start && pc < function->end; pc = decision->earlier) {
        uint32_t block = graph->block_at[pc - function->start];
        if (!graph->blocks[block].rank)
            return false;
        *decision = way_into(graph, block);
        if (decision->kind != DECISION_NONE)
            return true;
    }
    return false;
}
