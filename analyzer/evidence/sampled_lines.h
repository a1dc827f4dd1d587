/* What the lines that have only hardware samples show when they are taken together. */
#pragma once

#include "analyzer/evidence/lines.h"

/* Narrows the touches whose size is a guess, and fills in `sizes_in_doubt` and `may_be_chance`. */
void sampled_lines_review(const struct lines *lines);
