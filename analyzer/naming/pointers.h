/* Works out from machine code and DWARF what an address points into, without knowing the address.
 */
#pragma once

#include "analyzer/naming/fields.h"
#include "analyzer/naming/namer.h"
#include "analyzer/naming/routine.h"

struct pointer {
    const struct type *type; /* of the object; NULL if that is unknown */
    int64_t offset;
    bool indexed;     /* an unknown multiple of something is added to the offset */
    bool whole_steps; /* that something is known to be the size of the type */
    /* The object is this variable, or else is reached through the pointer that `holder` names. */
    const char *variable, *holder;
    struct source_place place; /* of the one or the other */
};

/* The functions that are being traced through: one, and its callers from `next_caller` on. */
struct trace {
    struct namer *namer;
    const struct routine *routine;
    const struct stack *callers;
    unsigned next_caller;
    unsigned *steps_left;
    bool *wanted_callers;         /* set on reaching an argument */
    GHashTable *open_definitions; /* the instructions whose sources are being traced */
};

/* What the address of an operand of the instruction at `pc` points into. */
struct pointer trace_address(const struct trace *trace, uint64_t pc,
                             const struct address_form *address);

/* What the variables that are in a register at `pc` say about it. */
struct pointer pointer_in_register(const struct trace *trace, uint64_t pc, uint8_t number);
/* The pointer that is stored where `address` points. */
struct pointer pointer_stored_at(struct namer *namer, struct pointer address);
/* What a function returns. */
struct pointer pointer_returned(struct namer *namer, const struct routine *routine);

/* The variable that lies at an offset from a register or from FRAME_ADDRESS. */
struct pointer pointer_into_frame(struct namer *namer, const struct routine *routine, uint64_t pc,
                                  uint8_t base, int64_t offset);

/* Likewise, whichever of the two the variable's place is relative to. */
struct pointer pointer_near_register(struct namer *namer, const struct routine *routine,
                                     uint64_t pc, uint8_t base, int64_t offset);

/* Higher for what tells more: 0 for nothing, up to a variable or a struct of the user's. */
enum worth { WORTH_NOTHING, WORTH_A_TYPE, WORTH_A_HOLDER, WORTH_A_FIELD };
enum worth pointer_worth(const struct pointer *pointer);
