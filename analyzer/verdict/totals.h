/* Adds up the lines' records, and finds the largest gaps that they leave. */
#pragma once

#include "analyzer/verdict/verdicts.h"

/* `unplaced` are the unjudged touches that are on no known line. */
void totals_add_up(const struct evidence *evidence, const GPtrArray *unplaced,
                   struct verdicts *verdicts);
