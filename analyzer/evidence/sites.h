/* A site is one instruction's accesses to one kind of object: a module's variables, a shared
 * mapping, stacks, or the heap blocks of one allocating call stack. The same code does the same to
 * each of a site's lines, so their evidence is pooled. */
#pragma once

#include "analyzer/model/profile.h"
#include "common/sharing/byte_set.h"

/* What the clock samples show of one thread at one site, over all its lines. */
struct site_usage {
    const struct site *site;
    const struct thread *thread;
    byte_set bytes;
    unsigned samples;
};

struct site {
    uint64_t instruction, origin;
    unsigned index;
    struct site *any_object; /* the same instruction's site for all objects together */
    bool confirmed;          /* by a hit or a hardware sample, and not only a candidate */

    /* See site_patterns.h. */
    struct site_usage usage; /* of all threads together */
    unsigned overlaps;
    bool samples_meet, samples_interleave, splits_lines;
};

static inline bool site_samples_overlap(const struct site *site) {
    return site->samples_meet || site->samples_interleave;
}

struct sites {
    GPtrArray *all; /* by index */
    GHashTable *by_key, *usage;
};

struct sites sites_new(void);
void sites_clear(struct sites *sites);

/* These add it if it is new. `object` may be NULL. */
struct site *site_of(struct sites *sites, uint64_t instruction, const struct object *object);
struct site_usage *site_usage_of(const struct sites *sites, const struct site *site,
                                 const struct thread *thread);
