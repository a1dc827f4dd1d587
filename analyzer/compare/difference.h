/* Pairs the findings of two reports by name. */
#pragma once

#include "analyzer/compare/digest.h"

enum change_kind {
    CHANGE_NEW,
    CHANGE_WORSE,
    CHANGE_BETTER,
    CHANGE_FIXED,
    CHANGE_UNSEEN,     /* absent from a report that has too little data to show it */
    CHANGE_FIRST_SEEN, /* likewise, where that is the old one */
    CHANGE_NONE,
};

struct change {
    enum change_kind kind;
    const struct brief *before, *after; /* one may be NULL */
};

/* Returns struct change, in the order of their kinds. */
GArray *changes_between(const struct digest *before, const struct digest *after,
                        double least_share);
