/* Has the binary say what a source leaves out about an access. */
#pragma once

#include "analyzer/naming/namer.h"

/* Returns the event with its access's instruction, size and flags, as far as they can be found. A
 * hardware sample lacks the size, and a sample of another event lacks it all. */
struct event event_with_shape(struct namer *namer, const struct event *event);
