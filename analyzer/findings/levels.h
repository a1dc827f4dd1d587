#pragma once

#include "analyzer/findings/report.h"

/* The types that an access lies in, from the outermost, with where each starts in the line. */
struct level {
    const struct type *type;
    int64_t start;
    const struct field *field;
};

static inline unsigned levels_of(const struct reported_access *access,
                                 struct level levels[MOST_STEPS + 1]) {
    const struct path *path = &access->data.path;
    if (!access->data.root.type)
        return 0;
    for (unsigned i = 0; i <= path->length; i++) {
        struct step step = path_level(path, i);
        levels[i] = (struct level){step.from, (int64_t)(access->offset - step.offset), step.field};
    }
    return path->length + 1;
}
