/* Reads the source lines around a frame. */
#pragma once

#include "analyzer/naming/namer.h"

struct excerpt {
    unsigned first_line;
    char **lines; /* the caller frees them. They may hold any bytes */
};

/* `lines` is NULL unless the frame is the user's own, and its file is regular text of a bounded
 * size that is no newer than its binary. */
struct excerpt excerpt_around(struct namer *namer, const struct source_frame *frame);
