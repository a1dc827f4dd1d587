/* Works out where an untracked heap block came from. */
#pragma once

#include "analyzer/evidence/lines.h"
#include "analyzer/naming/namer.h"

/* `found` is the block that the agent found at the touch, without a site, or NULL. Fails unless its
 * size, or the type that the instruction uses, leaves one site. */
bool untracked_block_infer(struct namer *namer, const struct touch *touch,
                           const struct object *found, struct object *block);
