/* One side of a comparison: an input that is analysed now, or a report that was saved as JSON. */
#pragma once

#include "analyzer/commands/input.h"
#include "analyzer/compare/digest.h"

struct side {
    struct profile *profile; /* these two are NULL for a saved report */
    struct report *report;
    struct digest *digest;
};

/* Several inputs are merged. These complain if they fail. */
bool side_analyse(struct side *side, const struct input_options *options, char **inputs,
                  double least_share);
/* With its smallest findings too. Refuses one whose findings have lost their names. */
bool side_load(struct side *side, const struct input_options *options, const char *input);

void side_clear(struct side *side);
#define SIDE __attribute__((cleanup(side_clear))) struct side
