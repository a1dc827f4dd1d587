/* What one address space of a perf.data has mapped at the moment. */
#pragma once

#include "analyzer/readers/perf/modules.h"

struct mapping {
    uint64_t start, end, offset;
    uint64_t first_start;        /* before others replaced parts of it */
    struct mapped_file *file;    /* NULL for anonymous memory */
    const struct object *shared; /* if other processes can have it too */
};

/* NULL is none. A forked process shares with its parent all that neither has changed. `count` keeps
 * track of how many are held in memory. */
struct mappings;

struct mappings *mappings_share(struct mappings *mappings);
void mappings_release(struct mappings *mappings, uint64_t *count);

/* Replaces whatever it overlaps. */
void mappings_add(struct mappings **mappings, struct mapping mapping, uint64_t *count);
void mappings_remove(struct mappings **mappings, uint64_t start, uint64_t end, uint64_t *count);
/* NULL if nothing is mapped there. */
const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address);
/* The last one that starts at or below the address, or NULL. */
const struct mapping *mappings_at_or_below(const struct mappings *mappings, uint64_t address);
