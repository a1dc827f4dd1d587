/* Judges every line, in the steps that docs/verdicts.md gives:
 *
 *     ownership      who uses which bytes, how often, and whether at once
 *     coverage       how much of what could disturb the line was watched
 *     cost           what its samples lost, or would lose on more CPUs
 *     pools          what the judged lines say of the rest
 *     hidden_waits   what of the loss the processor hides */
#pragma once

#include "analyzer/verdict/judgement.h"

/* The unjudged time of one line, or of one instruction over all its lines. */
struct gap {
    double time;
    uint64_t samples;
    enum reason reason;
    const struct touch *touch; /* one of them; NULL if there is no gap */
};

struct verdicts {
    GArray *judgements; /* in the order of the lines */
    double times[VERDICT_KINDS];
    unsigned lines[VERDICT_KINDS];
    double unjudged_by_reason[REASON_COUNT];
    struct gap largest_gap; /* of those with the samples that a finding needs */
    /* One that may matter to a single thread: a site with much of its time, or a line where it has
     * bytes of its own and comes often, but was short of CPUs and may take turns. */
    struct gap thread_gap;
};

struct verdicts *verdicts_judge(const struct evidence *evidence);
void verdicts_free(struct verdicts *verdicts);
