/* The one record that each line gets: its verdict, why, and what it costs. */
#pragma once

#include "analyzer/verdict/coverage.h"

enum verdict { VERDICT_UNJUDGED, VERDICT_CLEAN, VERDICT_TRUE, VERDICT_FALSE, VERDICT_KINDS };

enum reason {
    /* Unjudged. */
    REASON_NOT_WATCHED,
    REASON_PARTLY_WATCHED,
    REASON_OVERLAP_UNKNOWN, /* threads own different bytes, but may take turns */
    REASON_LEFT_TOO_SOON,   /* it looks shared, but is left before it can be watched */
    REASON_FEW_SAMPLES,     /* where there are only hardware samples */
    REASON_NO_ADDRESS,      /* of an instruction, and not of a line */
    /* Clean. */
    REASON_ALONE,
    REASON_NO_RIVAL,
    REASON_TAKES_TURNS,
    REASON_SHORT_LIVED,
    REASON_ALL_STORES_SAMPLED,
    /* Any but unjudged. */
    REASON_LIKE_OTHER_LINES,
    /* Shared. */
    REASON_OVERLAP,
    REASON_COUNT,
};

/* A touch that is part of some sharing. Times are in the profile's measure. */
struct charge {
    const struct touch *touch;
    double wait;     /* spent at it while a rival was running on another CPU */
    double time;     /* the part of that which is lost, and not hidden behind other work */
    double expected; /* what it would lose besides, if the rivals that lacked a CPU had one */
    double exposed;  /* spent at it while they lacked one */
};

/* One kind of sharing on one line. */
struct contention {
    const struct line *line;
    enum sharing kind;
    bool watched;
    double time, expected; /* those of its charges */
    GArray *charges;       /* in order of time; NULL if the line has none of this kind */
    GArray *inferred;      /* the charges on unjudged lines that it speaks for, or NULL */
    /* Where its threads mostly wait for CPUs: how often the line would change hands for one of
     * them, in a second that it runs. This needs no samples. */
    double transfer_rate;
    /* Of the contended parts that single observations gave. */
    double observations, part_sum, part_squares;
};

struct judgement {
    const struct line *line;
    enum verdict verdict;
    enum reason reason;
    struct coverage coverage;
    double unjudged_time;
    struct ownership *ownership;    /* NULL if only one thread touches it and it was not watched */
    struct contention *contentions; /* by kind, or NULL */
    float *open;                    /* each touch's unjudged weight; NULL if that is all of it */
};

static inline double judgement_open_weight(const struct judgement *judgement,
                                           const struct touch *touch) {
    const struct touch *first = (const struct touch *)(void *)judgement->line->touches->data;
    return touch->alone ? 0 : judgement->open ? judgement->open[touch - first] : touch->weight;
}

/* For ranking, whether the loss is measured or expected. */
static inline double charge_weight(const struct charge *charge) {
    return charge->time + charge->expected;
}
