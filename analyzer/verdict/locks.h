/* Recognises the locks in a line, because a lock with the data it guards is not false sharing. */
#pragma once

#include "analyzer/evidence/observation.h"

struct locks {
    byte_set bytes;
    GHashTable *takers; /* threads */
};

/* Call it before judging: a lock routine that writes nothing in a line has no lock there, but
 * perhaps its settings. */
void locks_discount_bare_reads(struct observation *observation);

/* Needs each use's verdict on its own. */
struct locks locks_find(const struct line *line, GArray *observations);
void locks_clear(struct locks *locks);

/* Corrects a verdict of false sharing for what the locks explain. */
enum sharing locks_review(const struct locks *locks, const struct observation *observation,
                          const struct use *use);
