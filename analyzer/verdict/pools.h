/* One cause can be spread over more lines than can be watched. The judged ones were drawn by cost,
 * so they speak for the rest that the same site touches, if those are alike in their samples.
 *
 * Sharing carries over only within one kind of object, and only from several lines. So does being
 * clean, but from any objects of the instruction, and not to a line that takes far more time. */
#pragma once

#include "analyzer/verdict/cost.h"

/* Gives the unjudged lines what their sites' judged lines show. Returns the touches without an
 * address that stay unjudged. */
GPtrArray *pools_extend(struct coster *coster, const struct coverage_finder *finder,
                        GArray *judgements);
