/* Decides whether a line's threads use it at once, or take turns. That is up to their code, so the
 * lines of one site answer for each other, unless a line's own evidence is enough. */
#pragma once

#include "analyzer/verdict/judgement.h"

/* With neither, it is not known. */
struct overlap_known {
    bool overlaps[SHARING_KINDS];
    bool takes_turns;
};

/* The sums over a site's lines that have one kind of sharing. */
struct site_timing {
    struct timing by_kind[SHARING_KINDS];
    double votes[SHARING_KINDS]; /* of all its lines */
    const struct line *last_counted[SHARING_KINDS];
};

/* Returns them by the site's index. */
struct site_timing *turns_pool(const struct evidence *evidence, GArray *judgements);
struct overlap_known turns_decide(const struct judgement *judgement,
                                  const struct site_timing *pooled);
