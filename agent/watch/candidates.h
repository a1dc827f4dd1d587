/* Decides which of the accesses around an interrupted instruction its sample goes to. */
#pragma once

#include "agent/watch/rounds.h"
#include "common/code/access.h"

/* The nearest one has it, unless that is uncertain and one ahead is on a line that watchpoints or
 * other samples have shown to be shared. Those passed over are put up for watching. */
bool candidates_choose(struct rounds *rounds, unsigned slot, const struct function *function,
                       const struct raw_sample *raw, struct access *chosen);
