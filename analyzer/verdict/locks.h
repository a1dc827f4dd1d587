/* Recognises the locks in a line, because a lock with the data it guards is not false sharing. */
#pragma once

#include "analyzer/verdict/ownership.h"

struct locks {
    byte_set bytes;
    GHashTable *taken; /* by thread: the word_set of the locks that it was seen at */
};

/* Needs the votes as they are without regard to locks. */
struct locks locks_find(const struct line *line, const struct ownership *ownership);
void locks_clear(struct locks *locks);

/* What a neighbour is to an access, once the locks are allowed for. */
enum sharing locks_review(const struct locks *locks, const struct line_access *access,
                          const struct thread *thread, const struct thread *neighbour);
