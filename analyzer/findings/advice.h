#pragma once

#include "analyzer/findings/cause.h"

/* The edit that removes a finding, and what it costs in memory. The finding has its layout. */
const char *advise(struct namer *namer, const struct finding *finding, const struct cause *cause);
