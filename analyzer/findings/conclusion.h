/* States the verdict on a whole recording, and what limits it. */
#pragma once

#include "analyzer/findings/report.h"

/* Fills in the conclusion, the headline, the explanation and the warnings. */
void conclude(struct report *report);
