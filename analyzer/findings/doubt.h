/* Whether a recording has earned "no false sharing". */
#pragma once

#include "analyzer/findings/report.h"

/* If it has not, this fills in the report's reason, headline and explanation, and returns true. */
bool doubt_find(struct report *report);
