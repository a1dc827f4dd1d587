/* Finds why two threads' data came to lie in one line, and which struct shows that best. */
#pragma once

#include "analyzer/analysis/report.h"

enum cause_kind {
    CAUSE_UNKNOWN,
    CAUSE_MEMBERS,   /* of one struct */
    CAUSE_ELEMENTS,  /* of one array */
    CAUSE_VARIABLES, /* that the compiler or linker put side by side */
    CAUSE_BLOCKS,    /* that the allocator did */
};

struct cause {
    enum cause_kind kind;
    const struct reported_access *costliest, *other; /* `other` may be NULL */
    const struct type *type;                         /* the struct, or the element */
    const struct type *array;                        /* NULL if only its elements are known */
};

struct cause cause_of(const struct reported_line *line);

/* NULL unless one of the user's structs is involved. `twin` is the same line in a finding of the
 * other kind, or NULL. */
struct layout *layout_new(const struct reported_line *line, const struct reported_line *twin,
                          const struct cause *cause);
void layout_free(struct layout *layout);
