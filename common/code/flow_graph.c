#include "common/code/flow_graph.h"

#include <string.h>

static uint32_t most_links(size_t code_size) {
    return (uint32_t)(2 * code_size + 8);
}

size_t flow_graph_size(const struct function *function) {
    size_t size = function->end - function->start;
    return sizeof(struct flow_graph) +
           (size + 2) * (2 * sizeof(uint32_t) + sizeof(struct flow_block)) +
           most_links(size) * sizeof(struct flow_link);
}

static bool is_jump(const struct instruction *instruction) {
    return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
}

static bool scan(const struct function *function, uint64_t pc, struct instruction *instruction) {
    return function_has_instruction(function, pc) &&
           function->architecture->scan(function->code + (pc - function->start), function->end - pc,
                                        pc, instruction);
}

static void mark_start(struct flow_graph *graph, uint64_t pc, uint64_t target) {
    (void)pc;
    graph->block_at[target - graph->function->start] = 1;
}

static void find_blocks(struct flow_graph *graph) {
    const struct function *function = graph->function;
    struct instruction instruction;
    for (uint64_t pc = function->start; scan(function, pc, &instruction);
         pc += instruction.length) {
        if (function_is_branch_target(function, pc) || !function_falls_from(function, pc))
            mark_start(graph, pc, pc);
        if (is_jump(&instruction)) {
            mark_start(graph, pc, pc + instruction.length);
            flow_hidden_targets(graph, pc, &instruction, mark_start);
        }
    }
    graph->blocks[graph->block_count++] = (struct flow_block){0};
    for (uint32_t at = 0; at < function->end - function->start; at++) {
        if (graph->block_at[at] || at == 0)
            graph->blocks[graph->block_count++] = (struct flow_block){.start = at};
        graph->block_at[at] = graph->block_count - 1;
        if (function_has_instruction(function, function->start + at))
            graph->blocks[graph->block_count - 1].last = at;
    }
}

static void add_link(struct flow_graph *graph, uint32_t from, uint32_t to, bool is_direct) {
    struct flow_block *blocks = graph->blocks;
    uint32_t latest = blocks[to].first_in;
    if ((latest && graph->links[latest].from == from) || graph->link_count == graph->most_links)
        return;
    graph->links[graph->link_count] =
        (struct flow_link){from, to, latest, blocks[from].first_out, is_direct};
    blocks[to].first_in = blocks[from].first_out = graph->link_count++;
}

static uint32_t block_of(const struct flow_graph *graph, uint64_t pc) {
    return graph->block_at[pc - graph->function->start];
}

static void link_hidden(struct flow_graph *graph, uint64_t pc, uint64_t target) {
    struct instruction jump;
    add_link(graph, block_of(graph, pc), block_of(graph, target),
             scan(graph->function, pc, &jump) && !jump.target);
}

/* Returns the block of an indirect jump whose targets are unknown, or OUTSIDE. */
static uint32_t link_blocks(struct flow_graph *graph) {
    const struct function *function = graph->function;
    uint32_t unresolved = OUTSIDE;
    add_link(graph, OUTSIDE, 1, false);
    for (uint32_t block = 1; block < graph->block_count; block++) {
        uint64_t pc = function->start + graph->blocks[block].last;
        struct instruction last;
        if (!scan(function, pc, &last))
            continue;
        if (block + 1 < graph->block_count && function_falls_from(function, pc + last.length) == pc)
            add_link(graph, block, block + 1, true);
        if (is_jump(&last) && function_has_instruction(function, last.target))
            add_link(graph, block, block_of(graph, last.target), true);
        else if (is_jump(&last) && !flow_hidden_targets(graph, pc, &last, link_hidden) &&
                 !last.target)
            unresolved = block;
    }
    return unresolved;
}

/* Code that nothing seems to lead to is an exception's handler, or a case of a switch whose table
 * was not found. Then any other block may be a case too. */
static void link_orphans(struct flow_graph *graph, uint32_t unresolved) {
    bool has_orphans = false;
    for (uint32_t block = 2; block < graph->block_count; block++) {
        struct instruction first;
        if (graph->blocks[block].first_in ||
            !scan(graph->function, graph->function->start + graph->blocks[block].start, &first) ||
            first.flow == FLOW_PADDING || first.flow == FLOW_STOP)
            continue;
        has_orphans = true;
        add_link(graph, OUTSIDE, block, false);
    }
    bool is_incomplete = graph->link_count + graph->block_count >= graph->most_links;
    for (uint32_t block = 2; block < graph->block_count && has_orphans && unresolved; block++)
        add_link(graph, unresolved, block, false);
    if (is_incomplete)
        graph->blocks[OUTSIDE].first_out = NO_LINK;
}

/* A search without recursion, which borrows `dominator` for the way back. */
static uint32_t rank_blocks(struct flow_graph *graph) {
    struct flow_block *blocks = graph->blocks;
    uint32_t count = 0, at = OUTSIDE;
    blocks[at].walk = blocks[at].first_out;
    blocks[at].rank = UINT32_MAX;
    for (;;) {
        const struct flow_link *link = &graph->links[blocks[at].walk];
        if (blocks[at].walk == NO_LINK) {
            graph->order[blocks[at].rank = ++count] = at;
            if (at == OUTSIDE)
                return count;
            at = blocks[at].dominator;
            continue;
        }
        blocks[at].walk = link->next_out;
        if (!blocks[link->to].rank) {
            blocks[link->to].dominator = at;
            at = link->to;
            blocks[at].rank = UINT32_MAX;
            blocks[at].walk = blocks[at].first_out;
        }
    }
}

/* Cooper, Harvey and Kennedy's iteration, starting from the search's tree. */
static void find_dominators(struct flow_graph *graph) {
    struct flow_block *blocks = graph->blocks;
    uint32_t count = rank_blocks(graph);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t rank = count; --rank > 0;) {
            struct flow_block *block = &blocks[graph->order[rank]];
            uint32_t common = block->dominator;
            for (uint32_t link = block->first_in; link != NO_LINK;
                 link = graph->links[link].next_in) {
                for (uint32_t other = graph->links[link].from;
                     blocks[other].rank && other != common;) {
                    if (blocks[other].rank < blocks[common].rank)
                        other = blocks[other].dominator;
                    else
                        common = blocks[common].dominator;
                }
            }
            changed |= common != block->dominator;
            block->dominator = common;
        }
    }
}

struct flow_graph *flow_graph_init(void *memory, const struct function *function,
                                   struct code_source source) {
    size_t size = function->end - function->start;
    struct flow_graph *graph = memory;
    *graph = (struct flow_graph){function, source,           0,
                                 1,        most_links(size), .block_at = (uint32_t *)(graph + 1)};
    graph->order = graph->block_at + size + 2;
    graph->blocks = (struct flow_block *)(graph->order + size + 2);
    graph->links = (struct flow_link *)(graph->blocks + size + 2);
    memset(graph->block_at, 0, (size + 2) * sizeof *graph->block_at);
    find_blocks(graph);
    if (size)
        link_orphans(graph, link_blocks(graph));
    find_dominators(graph);
    return graph;
}
