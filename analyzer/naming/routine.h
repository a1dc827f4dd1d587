/* One function of a binary: its machine code, and where its variables are at each instruction. */
#pragma once

#include "analyzer/naming/binary.h"
#include "common/code/flow.h"

/* Stands for the canonical frame address where a register number is expected. */
#define FRAME_ADDRESS 0xfe

enum holding {
    HELD_IN_REGISTER, /* its value is the register's plus the offset */
    HELD_IN_MEMORY,   /* its address is */
};

/* Where a variable, or a piece of one, is for a range of instructions. */
struct whereabouts {
    uint64_t start, end;
    enum holding holding;
    uint8_t base;
    int64_t offset;
    uint64_t piece_offset, size;
    Dwarf_Die variable, type;
    const char *name; /* NULL unless the user gave it one */
};

struct routine {
    struct binary *binary;
    struct function function;
    /* The rest is filled in when it is first asked for. */
    bool has_entry;
    Dwarf_Die entry;
    GArray *variables; /* struct whereabouts */
    /* For each span of code, the variables that have a place in it, since a function can have many
     * thousands. */
    GHashTable *spans;
    struct flow_graph *flow;
};

/* NULL if the binary has no code with unwind tables there. It lives as long as the binary. */
const struct routine *routine_at(struct binary *binary, uint64_t pc);

static inline const struct architecture *routine_architecture(const struct routine *routine) {
    return routine->function.architecture;
}

/* Fails if the debug information does not describe it. */
bool routine_entry(const struct routine *routine, Dwarf_Die *entry);

/* Pointers to struct whereabouts, among them all that cover `pc`.  */
const GPtrArray *routine_variables_near(const struct routine *routine, uint64_t pc);

/* Rewrites an address that is relative to the stack or frame register as relative to
 * FRAME_ADDRESS, if the unwind tables relate the two at `pc`. */
void routine_normalise(const struct routine *routine, uint64_t pc, uint8_t *base, int64_t *offset);

/* NULL for a part that the compiler moved out of its function, since its ways in are unknown. */
const struct flow_graph *routine_flow(const struct routine *routine);
/* Whether it is such a part of the other. */
bool routine_is_part_of(const struct routine *part, const struct routine *whole);
