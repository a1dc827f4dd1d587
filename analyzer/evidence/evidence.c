#include "analyzer/evidence/evidence.h"

#include "analyzer/evidence/sampled_lines.h"
#include "analyzer/evidence/site_patterns.h"

struct evidence *evidence_gather(const struct profile *profile, struct namer *namer,
                                 uint64_t line_size) {
    struct evidence *evidence = g_new0(struct evidence, 1);
    evidence->profile = profile;
    evidence->threads = threads_describe(profile);
    evidence->sites = sites_new();
    evidence->lines =
        lines_collect(profile, namer, &evidence->threads, &evidence->sites, line_size);
    sampled_lines_review(&evidence->lines);
    site_patterns_find(profile, &evidence->lines, &evidence->sites);
    return evidence;
}

void evidence_free(struct evidence *evidence) {
    lines_clear(&evidence->lines);
    sites_clear(&evidence->sites);
    threads_clear(&evidence->threads);
    g_free(evidence);
}
