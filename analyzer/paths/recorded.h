/* Reads the way to an instruction off a sample's branch records. */
#pragma once

#include "analyzer/paths/steps.h"

/* Returns struct turn, from the last to the first. Calls that have returned are left out, and so is
 * all before a loop's last round. */
GArray *turns_recorded(struct namer *namer, uint64_t location, const struct event_details *sample);
