/* A function's control-flow graph, which tells the branches that every way to an instruction takes.
 * Where the code leaves doubt, the graph has more links and so claims less. */
#pragma once

#include "common/code/function.h"

/* Code and jump tables outside the function. `read` returns how many bytes there were. */
struct code_source {
    size_t (*read)(void *context, uint64_t address, void *buffer, size_t size);
    void *context;
};

struct flow_graph;

size_t flow_graph_size(const struct function *function);
/* The function must outlive it. */
struct flow_graph *flow_graph_init(void *memory, const struct function *function,
                                   struct code_source source);

/* The most ways into a join that are listed. */
#define MOST_ROUTES 3

enum decision_kind {
    DECISION_NONE, /* a jump, or the flow from one block into the next */
    DECISION_TAKEN,
    DECISION_NOT_TAKEN,
    DECISION_CASE, /* of a switch */
    DECISION_JOIN, /* several routes lead here */
};

struct decision {
    uint64_t from, to; /* a join has no `from` */
    uint64_t earlier;  /* an instruction that ran before it on every way, to go on from */
    enum decision_kind kind;
    /* A join's last instruction on each route. There are none if they are too many, or not all
     * known. */
    unsigned route_count;
    uint64_t routes[MOST_ROUTES];
};

/* The last decision on every way from the function's start to `pc`, leaving aside the repeats of
 * loops. Fails if there is none. */
bool flow_decision_before(const struct flow_graph *graph, uint64_t pc, struct decision *decision);
/* What it takes to go from the end of a block to the start of another. */
enum decision_kind flow_decision_between(const struct flow_graph *graph, uint64_t from,
                                         uint64_t to);
