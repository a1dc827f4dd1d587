#include "common/code/page_address.h"

#define MOST_VISITS 256

struct search {
    const struct function *function;
    /* Before `pc`, the value is the register's plus `added`. */
    struct visit {
        uint64_t pc, added;
        uint8_t number;
    } visits[MOST_VISITS];
    unsigned count;
    uint64_t value;
};

static bool plan_visit(struct search *search, struct visit visit) {
    for (unsigned i = 0; i < search->count; i++) {
        if (search->visits[i].pc == visit.pc && search->visits[i].number == visit.number)
            return search->visits[i].added == visit.added;
    }
    if (search->count == MOST_VISITS)
        return false;
    search->visits[search->count++] = visit;
    return true;
}

static bool step_back_to(struct search *search, uint64_t pc, struct visit visit) {
    struct instruction earlier;
    if (!function_decode(search->function, pc, &earlier))
        return false;
    visit.pc = pc;
    uint32_t clobbered =
        earlier.flow == FLOW_CALL ? search->function->architecture->call_clobbered : 0;
    if (!((earlier.written | clobbered) & register_bit(visit.number)))
        return plan_visit(search, visit);
    const struct move *move = &earlier.move;
    if (move->destination != visit.number || move->source.index != NO_REGISTER)
        return false;
    visit.added += (uint64_t)move->source.displacement;
    visit.number = move->source.base;
    if (move->kind != MOVE_PAGE)
        return move->kind == MOVE_VALUE && visit.number != NO_REGISTER && plan_visit(search, visit);
    bool agrees = !search->value || search->value == visit.added;
    search->value = visit.added;
    return agrees;
}

static bool follow_ways_to(struct search *search, struct visit visit) {
    const struct function *function = search->function;
    uint64_t before = function_falls_from(function, visit.pc);
    bool is_target = function_is_branch_target(function, visit.pc);
    if (visit.pc == function->start || (before ? !step_back_to(search, before, visit) : !is_target))
        return false;
    for (uint32_t i = 0; is_target && i < function->edge_count; i++) {
        if (function->start + function->edges[i].to == visit.pc &&
            !step_back_to(search, function->start + function->edges[i].from, visit))
            return false;
    }
    return true;
}

bool page_address_in(const struct function *function, uint64_t pc, uint8_t number,
                     uint64_t *value) {
    if (!function->has_pages)
        return false;
    struct search search = {function, {{pc, 0, number}}, 1, 0};
    for (unsigned i = 0; i < search.count; i++) {
        if (!follow_ways_to(&search, search.visits[i]))
            return false;
    }
    *value = search.value;
    return search.value;
}
