/* Works out the way to an instruction from its callers and each function's control flow. */
#pragma once

#include "analyzer/paths/steps.h"

/* How often breakpoints saw a join entered from each instruction. */
struct route_count {
    uint64_t join, route; /* locations */
    unsigned hits;
};

/* Returns struct turn, from the last to the first. A join is undecided unless `routes` (struct
 * route_count; may be NULL) has just one way into it. `callers` may be NULL. */
GArray *turns_infer(struct namer *namer, uint64_t location, const struct stack *callers,
                    const GArray *routes);
