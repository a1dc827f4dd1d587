/* A register's value is followed backwards along every path to the instruction, through copies,
 * loads, stack slots and callers, until each path meets a variable that the DWARF describes. */
#include "analyzer/naming/pointers.h"

#include "analyzer/model/each.h"
#include "analyzer/naming/debug_index.h"
#include "analyzer/naming/spelling.h"
#include "common/code/page_address.h"

#define POINTER_SIZE 8
#define DEEPEST_TRACE 12

static const struct pointer UNKNOWN;

enum worth pointer_worth(const struct pointer *pointer) {
    if (!pointer->type)
        return WORTH_NOTHING;
    if (pointer->variable || (is_user_record(pointer->type) && pointer->type->fields->len))
        return WORTH_A_FIELD;
    return pointer->holder ? WORTH_A_HOLDER : WORTH_A_TYPE;
}

/* Of two views of one address, the one of the larger object says more. */
static struct pointer better(struct pointer a, struct pointer b) {
    enum worth first = pointer_worth(&a), second = pointer_worth(&b);
    return second > first || (second == first && first && b.type->size > a.type->size) ? b : a;
}

static struct pointer pointer_to_variable(struct namer *namer, Dwarf_Die variable, const char *name,
                                          uint64_t offset) {
    return (struct pointer){.type = type_of(namer_types(namer), &variable),
                            .offset = (int64_t)offset,
                            .variable = name,
                            .place = place_of_entry(&variable)};
}

struct pointer pointer_stored_at(struct namer *namer, struct pointer address) {
    struct path path;
    if (!pointer_path(&address, POINTER_SIZE, &path) || path.end->kind != TYPE_POINTER)
        return UNKNOWN;
    struct pointer stored = {.type = type_pointee(namer_types(namer), path.end),
                             .place = address.place};
    stored.holder = spell_pointer(namer, &address, &path, false);
    for (unsigned i = 0; i < path.length; i++) {
        if (path.steps[i].field && !path.steps[i].hidden)
            stored.place = path.steps[i].field->place;
    }
    return stored;
}

static bool applies(const struct whereabouts *place, uint64_t pc, enum holding holding,
                    uint8_t base) {
    return pc >= place->start && pc < place->end && place->holding == holding &&
           place->base == base;
}

struct pointer pointer_in_register(const struct trace *trace, uint64_t pc, uint8_t number) {
    struct pointer best = UNKNOWN;
    const GPtrArray *near = routine_variables_near(trace->routine, pc);
    EACH_POINTER (struct whereabouts, place, near) {
        if (!applies(place, pc, HELD_IN_REGISTER, number))
            continue;
        bool fresh;
        struct pointer *held = namer_memo(trace->namer, 0, place, sizeof *held, &fresh);
        if (fresh)
            *held = pointer_stored_at(trace->namer,
                                      pointer_to_variable(trace->namer, place->variable,
                                                          place->name, place->piece_offset));
        struct pointer value = *held;
        value.offset -= place->offset;
        best = better(best, value);
    }
    return best;
}

struct pointer pointer_into_frame(struct namer *namer, const struct routine *routine, uint64_t pc,
                                  uint8_t base, int64_t offset) {
    struct pointer best = UNKNOWN;
    const GPtrArray *near = routine_variables_near(routine, pc);
    EACH_POINTER (struct whereabouts, place, near) {
        uint64_t within = (uint64_t)(offset - place->offset);
        if (applies(place, pc, HELD_IN_MEMORY, base) && within < place->size)
            best = better(best, pointer_to_variable(namer, place->variable, place->name,
                                                    place->piece_offset + within));
    }
    return best;
}

struct pointer pointer_near_register(struct namer *namer, const struct routine *routine,
                                     uint64_t pc, uint8_t base, int64_t offset) {
    struct pointer direct = pointer_into_frame(namer, routine, pc, base, offset);
    routine_normalise(routine, pc, &base, &offset);
    return direct.type ? direct : pointer_into_frame(namer, routine, pc, base, offset);
}

static struct pointer pointer_into_global(const struct trace *trace, uint64_t pc,
                                          uint64_t address) {
    struct binary *binary = trace->routine->binary;
    struct symbol symbol;
    Dwarf_Die variable;
    uint64_t start;
    /* The symbol table rules out most constants, and much faster than a search of all the units. */
    if (!binary_debug(binary) || !binary_symbol_at(binary, address, &symbol) ||
        !debug_index_variable(binary_debug(binary), address, pc, &variable, &start))
        return UNKNOWN;
    return pointer_to_variable(trace->namer, variable, entry_users_name(&variable),
                               address - start);
}

struct pointer pointer_returned(struct namer *namer, const struct routine *routine) {
    Dwarf_Die function;
    const struct type *result = routine && routine_entry(routine, &function)
                                    ? type_of(namer_types(namer), &function)
                                    : NULL;
    return (struct pointer){.type = result && result->kind == TYPE_POINTER
                                        ? type_pointee(namer_types(namer), result)
                                        : NULL};
}

/* Where a value is kept: a register, or the stack slot at an offset from `base`. */
struct holder {
    uint8_t base;
    bool is_slot;
    int64_t offset;
};

static struct pointer trace_value(const struct trace *trace, uint64_t pc, struct holder holder,
                                  unsigned depth);

static bool is_slot(const struct trace *trace, uint64_t pc, const struct address_form *address,
                    struct holder *slot) {
    *slot = (struct holder){address->base, true, address->displacement};
    routine_normalise(trace->routine, pc, &slot->base, &slot->offset);
    return address->index == NO_REGISTER &&
           (slot->base == FRAME_ADDRESS ||
            slot->base == routine_architecture(trace->routine)->stack_register);
}

/* A number that a register's value is a multiple of, from the few instructions that made it. */
static uint64_t factor_of(const struct function *function, uint64_t pc, uint8_t number) {
    enum { LOOK_BACK = 12 };
    uint64_t factor = 1;
    bool certain = true;
    struct instruction earlier;
    for (int step = 0; step < LOOK_BACK && number != NO_REGISTER; step++) {
        pc = function_predecessor(function, pc, &certain);
        if (!certain || !function_decode(function, pc, &earlier) || earlier.flow == FLOW_CALL)
            break;
        if (!(earlier.written & register_bit(number)))
            continue;
        const struct address_form *source = &earlier.move.source;
        bool one_register = source->base == source->index || source->base == NO_REGISTER ||
                            source->index == NO_REGISTER;
        if (earlier.move.kind == MOVE_PRODUCT)
            factor *= (uint64_t)llabs(source->displacement);
        else if (earlier.move.kind == MOVE_VALUE && one_register && !source->displacement)
            factor *=
                (source->base != NO_REGISTER) + (source->index != NO_REGISTER ? source->scale : 0U);
        else
            break;
        number = source->base != NO_REGISTER ? source->base : source->index;
    }
    return MAX(factor, 1);
}

static struct pointer trace_form(const struct trace *trace, uint64_t pc,
                                 const struct address_form *address, unsigned depth) {
    struct pointer pointer = UNKNOWN;
    uint8_t index = address->index;
    uint64_t base = 0;
    if (address->base == NO_REGISTER ||
        page_address_in(&trace->routine->function, pc, address->base, &base))
        pointer = pointer_into_global(trace, pc, base + (uint64_t)address->displacement);
    else
        pointer = pointer_near_register(trace->namer, trace->routine, pc, address->base,
                                        address->displacement);
    if (!pointer.type && address->base != NO_REGISTER &&
        address->base != routine_architecture(trace->routine)->stack_register) {
        pointer = trace_value(trace, pc, (struct holder){.base = address->base}, depth);
        /* Without a scale, either register may be the pointer. */
        if (!pointer.type && address->index != NO_REGISTER && address->scale == 1) {
            pointer = trace_value(trace, pc, (struct holder){.base = address->index}, depth);
            index = address->base;
        }
        pointer.offset += address->displacement;
    }
    if (index != NO_REGISTER && pointer.type) {
        uint64_t step = factor_of(&trace->routine->function, pc, index) * address->scale;
        pointer.whole_steps = (!pointer.indexed || pointer.whole_steps) && pointer.type->size &&
                              step % pointer.type->size == 0;
    }
    pointer.indexed |= index != NO_REGISTER;
    return pointer;
}

static struct pointer trace_into_caller(const struct trace *trace, uint8_t number, unsigned depth) {
    *trace->wanted_callers = true;
    if (!trace->callers || trace->next_caller >= trace->callers->depth)
        return UNKNOWN;
    uint64_t location = trace->callers->frames[trace->next_caller],
             after = location_address(location);
    struct trace outer = *trace;
    outer.next_caller++;
    outer.routine = routine_at(namer_binary(trace->namer, location), after - 1);
    uint64_t pc = outer.routine ? function_preceding(&outer.routine->function, after) : 0;
    struct instruction call;
    if (!pc || !function_decode(&outer.routine->function, pc, &call))
        return UNKNOWN;
    /* If the call was not to this function, a tail call between may have changed the arguments. The
     * runtime's lock routines keep their first. */
    bool direct = outer.routine->binary == trace->routine->binary &&
                  call.target == trace->routine->function.start;
    if (!direct && !(trace->routine->binary->module->runtime &&
                     outer.routine->binary != trace->routine->binary))
        return UNKNOWN;
    return trace_value(&outer, pc, (struct holder){.base = number}, depth);
}

/* gcc may start a variable's range only after its register has been copied. */
static struct pointer pointer_soon_in_register(const struct trace *trace, uint64_t pc,
                                               uint8_t number) {
    enum { LOOK_AHEAD = 8 };
    struct instruction next;
    for (int step = 0; step < LOOK_AHEAD && function_decode(&trace->routine->function, pc, &next) &&
                       next.flow <= FLOW_PADDING && !(next.written & register_bit(number));
         step++) {
        pc += next.length;
        if (function_is_branch_target(&trace->routine->function, pc))
            break;
        struct pointer later = pointer_in_register(trace, pc, number);
        if (pointer_worth(&later) == WORTH_A_FIELD)
            return later;
    }
    return UNKNOWN;
}

/* Whether the instruction at `pc` sets the holder, and if so to what. */
static bool trace_definition(const struct trace *trace, uint64_t pc,
                             const struct instruction *instruction, struct holder holder,
                             unsigned depth, struct pointer *value) {
    const struct move *move = &instruction->move;
    struct holder slot;
    *value = UNKNOWN;
    if (holder.is_slot) {
        const struct memory_operand *operand = &instruction->operands[0];
        if (!instruction->operand_count || !(operand->flags & ACCESS_WRITE) ||
            !is_slot(trace, pc, &operand->address, &slot) || slot.base != holder.base ||
            (uint64_t)(holder.offset - slot.offset) >= operand->size)
            return false;
        if (move->kind == MOVE_STORE)
            *value = trace_value(trace, pc, (struct holder){.base = move->destination}, depth);
        return true;
    }
    if (instruction->flow == FLOW_CALL &&
        (register_bit(holder.base) & routine_architecture(trace->routine)->call_clobbered)) {
        const struct routine *callee = routine_at(trace->routine->binary, instruction->target);
        if (holder.base == routine_architecture(trace->routine)->result_register && callee &&
            callee->function.start == instruction->target)
            *value = pointer_returned(trace->namer, callee);
        /* A register that is used after a call was known by the compiler to survive it. */
        return holder.base == routine_architecture(trace->routine)->result_register || !callee;
    }
    if (!(instruction->written & register_bit(holder.base)))
        return false;
    if (move->kind == MOVE_VALUE && move->destination == holder.base) {
        *value = trace_form(trace, pc, &move->source, depth);
        if (pointer_worth(value) < WORTH_A_FIELD && move->source.index == NO_REGISTER &&
            move->source.base != NO_REGISTER) {
            struct pointer later = pointer_soon_in_register(trace, pc, move->source.base);
            later.offset += move->source.displacement;
            *value = better(*value, later);
        }
    } else if (move->kind == MOVE_LOAD && move->destination == holder.base) {
        *value = pointer_stored_at(trace->namer, trace_form(trace, pc, &move->source, depth));
        if (pointer_worth(value) < WORTH_A_FIELD && is_slot(trace, pc, &move->source, &slot))
            *value = better(*value, trace_value(trace, pc, slot, depth));
    }
    return true;
}

/* What the paths searched so far say. */
struct search {
    struct pointer agreed, variable;
    bool any, unknown_path, disagreement, stepped;
    GArray *pending;
    GHashTable *seen;
};

static void end_path(struct search *search, struct pointer value) {
    const struct pointer *agreed = &search->agreed;
    search->unknown_path |= !value.type;
    if (!value.type)
        return;
    if (search->any) {
        /* Paths may reach different elements of an array, but must agree on the field. */
        int64_t apart = value.offset - agreed->offset;
        search->disagreement |=
            value.type != agreed->type || (apart && !value.indexed && !agreed->indexed);
        value.offset = apart && value.indexed && !agreed->indexed ? agreed->offset : value.offset;
        value.whole_steps =
            (value.whole_steps || !value.indexed) && (agreed->whole_steps || !agreed->indexed);
        value.indexed |= agreed->indexed;
        value.variable = value.variable == agreed->variable ? value.variable : NULL;
        value.holder = value.holder == agreed->holder ? value.holder : NULL;
    }
    search->agreed = value;
    search->any = true;
}

static void follow_edge(const struct trace *trace, struct search *search, uint64_t pc,
                        struct holder holder, unsigned depth) {
    struct instruction instruction;
    struct pointer value = UNKNOWN;
    if (!g_hash_table_add(search->seen, GSIZE_TO_POINTER(pc)))
        return;
    if (!function_decode(&trace->routine->function, pc, &instruction)) {
        end_path(search, value);
        return;
    }
    /* A definition that depends on itself is a pointer that a loop moves along, or a list being
     * walked. The path that enters the loop tells what it points to. */
    gpointer key =
        (gpointer)(trace->routine->function.code + (pc - trace->routine->function.start));
    if (!holder.is_slot && (instruction.written & register_bit(holder.base)) &&
        g_hash_table_contains(trace->open_definitions, key)) {
        search->stepped |= instruction.move.kind == MOVE_VALUE;

        return;
    }
    bool opened = g_hash_table_add(trace->open_definitions, key);
    bool defines = trace_definition(trace, pc, &instruction, holder, depth, &value);
    if (opened)
        g_hash_table_remove(trace->open_definitions, key);
    if (defines)
        end_path(search, value);
    else
        g_array_append_val(search->pending, pc);
}

static void search_from(const struct trace *trace, struct search *search, uint64_t pc,
                        struct holder holder, unsigned depth) {
    const struct function *function = &trace->routine->function;
    struct pointer variable =
        holder.is_slot ? UNKNOWN : pointer_in_register(trace, pc, holder.base);
    if (pointer_worth(&variable) == WORTH_A_FIELD) {
        end_path(search, variable);
        return;
    }
    search->variable = better(search->variable, variable);
    uint64_t before = function_falls_from(function, pc);
    bool reached = before;
    if (before)
        follow_edge(trace, search, before, holder, depth);
    for (uint32_t i = 0; function_is_branch_target(function, pc) && i < function->edge_count; i++) {
        if (function->start + function->edges[i].to == pc) {
            follow_edge(trace, search, function->start + function->edges[i].from, holder, depth);
            reached = true;
        }
    }
    if (pc == function->start && !holder.is_slot)
        end_path(search, trace_into_caller(trace, holder.base, depth));
    else if (!reached)
        end_path(search, UNKNOWN);
}

static struct pointer trace_value(const struct trace *trace, uint64_t pc, struct holder holder,
                                  unsigned depth) {
    if (depth == DEEPEST_TRACE || !*trace->steps_left)
        return UNKNOWN;
    g_autoptr(GArray) pending = NEW_ARRAY(uint64_t);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct search search = {.pending = pending, .seen = seen};
    g_array_append_val(pending, pc);
    guint next = 0;
    while (next < pending->len && *trace->steps_left) {
        --*trace->steps_left;
        search_from(trace, &search, g_array_index(pending, uint64_t, next++), holder, depth + 1);
    }

    /* A pointer to a whole struct has that type on any path. One to a field may not have that
     * field. */
    bool whole = is_user_record(search.agreed.type) && search.agreed.offset == 0;
    if (search.unknown_path || next < pending->len)
        search.agreed =
            whole ? (struct pointer){.type = search.agreed.type, .indexed = search.agreed.indexed}
                  : UNKNOWN;
    struct pointer value = better(search.disagreement ? UNKNOWN : search.agreed, search.variable);
    value.whole_steps &= !search.stepped;
    value.indexed |= search.stepped;
    return value;
}

struct pointer trace_address(const struct trace *trace, uint64_t pc,
                             const struct address_form *address) {
    return trace_form(trace, pc, address, 0);
}
