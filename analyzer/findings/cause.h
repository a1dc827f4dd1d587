/* Finds why two threads' data came to lie in one line. */
#pragma once

#include "analyzer/findings/report.h"

enum cause_kind {
    CAUSE_UNKNOWN,
    CAUSE_MEMBERS,   /* of one struct */
    CAUSE_ELEMENTS,  /* of one array */
    CAUSE_VARIABLES, /* that the compiler or linker put side by side */
    CAUSE_BLOCKS,    /* that the allocator did */
    CAUSE_CARVED,    /* unrelated structs that the program did, in an arena or a mapping */
};

struct cause {
    enum cause_kind kind;
    const struct reported_access *costliest, *other; /* `other` may be NULL */
    const struct type *type;                         /* the struct, or the element */
    const struct type *array;                        /* with all its dimensions; NULL if unknown */
    unsigned depth;                                  /* how many types hold both accesses */
};

struct cause cause_of(const struct reported_line *line);
