#pragma once

#include "analyzer/analysis/report.h"

/* What to do about a finding, in a sentence or two. */
const char *advise(struct namer *namer, const struct finding *finding);
