/* The calls and branches on the way to an instruction, in source terms. */
#pragma once

#include "analyzer/naming/namer.h"

enum turn_kind {
    TURN_CALL,
    TURN_INDIRECT_CALL,
    TURN_TAIL_CALL,
    TURN_INLINED_CALL,
    TURN_TAKEN,
    TURN_NOT_TAKEN,
    TURN_CASE,
    TURN_UNDECIDED
};

/* What happened at one instruction. */
struct turn {
    enum turn_kind kind;
    uint64_t from, to;    /* locations. A call's `to` is anywhere in what it called */
    double cycles;        /* their sum */
    unsigned timed;       /* the branch records that had them */
    unsigned seen, tried; /* the hits that came this way, of those whose way is known */
};

struct path_step {
    struct turn turn;
    struct source_frame at;
    const char *callee; /* of a call; may be NULL */
    unsigned to_line;   /* of a branch, in the same file; 0 if unknown */
};

static inline bool is_call(enum turn_kind kind) {
    return kind <= TURN_INLINED_CALL;
}

/* Takes turns from the last to the first, and returns struct path_step from the first to the last.
 * It adds the inlined calls, and leaves out what the language's runtime does. */
GArray *steps_of(struct namer *namer, const GArray *turns, uint64_t destination);
bool steps_read_alike(const struct path_step *a, const struct path_step *b);
