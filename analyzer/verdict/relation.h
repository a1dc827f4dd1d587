/* How one thread's uses of a line bear on another's use, within one observation. */
#pragma once

#include "analyzer/evidence/observation.h"
#include "analyzer/verdict/sharing.h"

struct relation {
    bool known; /* whether it is a partner or a neighbour */
    enum sharing kind;
    double rate;    /* of its conflicting uses, anywhere in the line */
    byte_set bytes; /* those that make it that kind */
};

/* `first` to `end` are the rival's uses. */
struct relation relation_between(const struct observation *observation, const struct use *use,
                                 const struct use *first, const struct use *end);
