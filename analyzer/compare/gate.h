/* Decides whether a report passes a CI gate. */
#pragma once

#include "analyzer/compare/digest.h"

/* These are the exit statuses. */
enum gate_result { GATE_PASSED = 0, GATE_FAILED = 1, GATE_UNDECIDED = 3 };

enum standing {
    STANDING_NEW,
    STANDING_IN_BASELINE,
    STANDING_TOO_SMALL, /* not in the baseline, which may have missed it */
    STANDING_SUPPRESSED,
};

struct judged {
    const struct brief *brief;
    enum standing standing;
    const char *pattern; /* that suppresses it */
};

struct gate {
    const struct digest *digest;
    enum gate_result result;
    double budget;
    /* Of what is new: its share on this run, the least with enough CPUs, and the least of the worst
     * hit thread's own time. */
    double new_share, expected_share, thread_share;
    bool has_baseline;
    GArray *findings; /* struct judged, for the false sharing */
    GStrv patterns;
};

/* `baseline` may be NULL. `suppressions` is the setting's list. */
struct gate gate_judge(const struct digest *digest, const struct digest *baseline,
                       const char *suppressions, double budget);
void gate_clear(struct gate *gate);
