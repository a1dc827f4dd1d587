/* As much of a report as it takes to compare it with another, which may be a saved one. */
#pragma once

#include "analyzer/findings/report.h"

struct brief {
    enum sharing kind;
    double share, seconds; /* the seconds are negative if the report has none */
    struct interval range; /* of the share; it reaches up to what is expected on more CPUs */
    double expected;       /* the least share that is expected there, or 0 */
    double thread_share;   /* what its worst hit thread loses of its own time */
    GPtrArray *names;      /* its accesses' identities, the costliest first */
    const struct finding *finding; /* NULL in a saved report */
};

struct digest {
    char *path, *measure;
    char *doubt; /* why findings may be missing, or NULL */
    double cpu_seconds;
    double listed_share,
        visible_share; /* smaller findings were left out, or may have been missed */
    bool unnamed;      /* its program was gone or rebuilt */
    GArray *briefs;
};

/* The report must outlive it. */
struct digest *digest_of_report(const struct report *report);
/* Whether a file starts as `report --format json` does. */
bool is_saved_report(const char *path);
struct digest *digest_load(const char *path, GError **error);
void digest_free(struct digest *digest);
typedef struct digest Digest;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Digest, digest_free)

/* The finding of the same kind that has most names in common with it, or NULL if none has its
 * two costliest. */
const struct brief *digest_match(const struct digest *digest, const struct brief *brief);
/* Whether any finding of that kind has the name. */
bool digest_has_name(const struct digest *digest, enum sharing kind, const char *name);
/* Its first few names. */
char *brief_title(const struct brief *brief);

/* What a finding is listed by, as a share of the process's time. */
static inline double brief_weight(const struct brief *brief) {
    return MAX(MAX(brief->share, brief->expected), brief->thread_share / THREAD_SHARE_RATIO);
}

/* Whether a finding is too large for that digest to have missed it by chance, if it sees what has
 * `floor`. What is listed by a low end can drop off the list as that end moves. */
static inline bool digest_would_show(const struct digest *digest, const struct brief *brief,
                                     double floor) {
    double low_end = MAX(brief->expected, brief->thread_share / THREAD_SHARE_RATIO);
    return brief->range.low >= MAX(floor, digest->listed_share) ||
           low_end >= MAX(floor, CHANCE_FACTOR * digest->listed_share);
}
