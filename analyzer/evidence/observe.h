/* Turns a line's touches into observations, which each of these appends in order of time. */
#pragma once

#include "analyzer/evidence/observation.h"

void observe_rounds(const struct line *line, GArray *observations);
/* Adds none unless the samples of the line's sites overlap. */
void observe_clock_samples(const struct sites *sites, const struct line *line,
                           GArray *observations);
void observe_memory_samples(const struct line *line, GArray *observations);
