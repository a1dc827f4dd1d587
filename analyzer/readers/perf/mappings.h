/* What one address space of a perf.data has mapped at the moment. */
#pragma once

#include "analyzer/readers/perf/modules.h"

struct mapping {
    uint64_t start, end, offset;
    struct mapped_file *file;    /* NULL for anonymous memory */
    const struct object *shared; /* if other processes can have it too */
};

/* A forked process shares its parent's until either changes them. */
struct mappings;

struct mappings *mappings_share(struct mappings *mappings);
void mappings_release(struct mappings *mappings);

/* Replaces whatever it overlaps. `*mappings` may be NULL, for none. Returns how many were
 * allocated. */
unsigned mappings_add(struct mappings **mappings, struct mapping mapping);
/* NULL if nothing is mapped there. */
struct mapping *mappings_find(struct mappings *mappings, uint64_t address);
/* The last one that starts at or below the address, or NULL. */
struct mapping *mappings_at_or_below(struct mappings *mappings, uint64_t address);
