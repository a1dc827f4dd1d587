/* Corrects for the watchpoints' own effect on locks.
 *
 * A thread that is held up with a lock makes any visitor spin on it, so a rare visit can fill a
 * round. Atomics always show in clock samples, which therefore tell how rare it really is. */
#pragma once

#include "analyzer/evidence/observation.h"

/* Changes the intensities of threads that have one main word among those that they use atomically.
 */
void atomic_weights_apply(const struct line *line, GArray *observations);
