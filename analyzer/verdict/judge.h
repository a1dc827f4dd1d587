/* Tells false sharing from true. */
#pragma once

#include "analyzer/evidence/observation.h"

/* Gives every use in a line's observations its verdict. */
void judge(const struct line *line, GArray *observations);
