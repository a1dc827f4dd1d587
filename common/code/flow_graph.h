/* The insides of flow.h's graph. Block 0 stands for everything outside the function. */
#pragma once

#include "common/code/flow.h"

#define OUTSIDE 0
#define NO_LINK 0

struct flow_block {
    uint32_t start, last; /* offsets of instructions */
    uint32_t first_in, first_out;
    uint32_t dominator;
    uint32_t rank; /* in postorder, from 1; 0 if nothing leads to it */
    uint32_t walk; /* for the search: the next link to follow */
};

struct flow_link {
    uint32_t from, to, next_in, next_out;
    bool is_direct; /* and not by way of code outside */
};

struct flow_graph {
    const struct function *function;
    struct code_source source;
    uint32_t block_count, link_count, most_links;
    uint32_t *block_at; /* for each byte */
    uint32_t *order;    /* the blocks by rank */
    struct flow_block *blocks;
    struct flow_link *links;
};

/* Calls back with each address in the function that the jump at `pc` can lead to other than
 * directly: through a table, or by way of a part that the compiler has moved away. Returns their
 * number. */
unsigned flow_hidden_targets(struct flow_graph *graph, uint64_t pc, const struct instruction *jump,
                             void (*found)(struct flow_graph *graph, uint64_t pc, uint64_t target));
