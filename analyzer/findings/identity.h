/* Names for data that stay the same from run to run and from build to build. */
#pragma once

#include "analyzer/findings/report.h"

/* Such as "pool[].lock", or "a heap block from make_ring in push". It has no address, index or line
 * number.
 */
const char *access_identity(struct namer *namer, const struct reported_access *access);
