/* Everything that was seen on one line, whether or not it is part of a finding. */
#pragma once

#include "analyzer/findings/report.h"

struct closeup {
    struct reported_line *line;    /* NULL if the analysis kept nothing of it */
    struct layout *layout;         /* may be NULL */
    const struct finding *finding; /* the costliest that lists it, or NULL */
};

struct closeup closeup_of(const struct report *report, struct place place);
void closeup_clear(struct closeup *closeup);
