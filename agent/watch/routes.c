#include "agent/watch/routes.h"

#include "agent/base/pages.h"
#include "agent/maps/call_stacks.h"
#include "common/code/runtime.h"

#define LARGEST_FUNCTION (16 * KIB)
#define MOST_FRAMES 4
#define JOINS_A_FRAME 2

static size_t read_host(void *unused, uint64_t address, void *buffer, size_t size) {
    (void)unused;
    return host_read(address, buffer, size);
}

static uint64_t address_of(uint64_t location) {
    return module_get((unsigned)location_module(location))->bias + location_address(location);
}

static unsigned find_joins(struct functions *functions, uint64_t pc, struct decision *joins) {
    /* Paths leave out the runtime's own branches. */
    const struct function *function =
        is_runtime_library(module_get(module_at(pc, ASKER_COLLECTOR))->path)
            ? NULL
            : functions_find(functions, pc);
    void *memory = function && function->end - function->start <= LARGEST_FUNCTION
                       ? pages_map_unforked(flow_graph_size(function))
                       : NULL;
    if (!memory)
        return 0;
    const struct flow_graph *graph =
        flow_graph_init(memory, function, (struct code_source){read_host, NULL});
    unsigned count = 0;
    for (struct decision decision;
         count < JOINS_A_FRAME && flow_decision_before(graph, pc, &decision);
         pc = decision.earlier) {
        if (decision.route_count)
            joins[count++] = decision;
    }
    pages_unmap(memory, flow_graph_size(function));
    return count;
}

struct routes routes_choose(struct functions *functions, const struct last_hit *hit,
                            unsigned turn) {
    struct decision joins[MOST_FRAMES * JOINS_A_FRAME];
    unsigned depth, count = find_joins(functions, hit->instruction, joins);
    const uint64_t *frames = call_stacks_get(hit->callers, &depth);
    for (unsigned i = 0; i < MIN(depth, MOST_FRAMES - 1) && count <= turn; i++)
        count += find_joins(functions, address_of(frames[i]) - 1, joins + count);
    return count ? (struct routes){.join = joins[turn % count]} : (struct routes){0};
}

bool routes_lack_callers(const struct last_hit *hit) {
    unsigned depth;
    const uint64_t *frames = call_stacks_get(hit->callers, &depth);
    return !depth ||
           (depth < STACK_MAX_FRAMES &&
            call_stacks_rule(address_of(frames[depth - 1]) - 1, ASKER_COLLECTOR).base != BASE_NONE);
}

bool routes_note_hit(struct routes *routes, uint64_t pc, bool all_armed) {
    for (unsigned i = 0; i < routes->join.route_count; i++) {
        if (routes->join.routes[i] != pc)
            continue;
        /* Once one breakpoint has stopped, the thread can come its way unseen. */
        routes->spent |= ++routes->hits[i] >= ROUTE_HITS;
        routes->latest = all_armed && !routes->spent ? pc : 0;
        return true;
    }
    return false;
}
