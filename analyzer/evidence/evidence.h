/* What a profile shows, sorted by line, by instruction and by thread. Nothing here is a verdict,
 * and nothing that draws one changes it. */
#pragma once

#include "analyzer/evidence/lines.h"
#include "analyzer/evidence/threads.h"

struct evidence {
    const struct profile *profile;
    struct threads threads;
    struct sites sites;
    struct lines lines;
};

/* The profile must outlive it. */
struct evidence *evidence_gather(const struct profile *profile, struct namer *namer,
                                 uint64_t line_size);
void evidence_free(struct evidence *evidence);
