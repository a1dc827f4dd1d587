/* Figures that are derived from counters, as INI files define them. */
#pragma once

#include "analyzer/metrics/formula.h"

#define MOST_DECIMALS 6

struct metric {
    const char *name;
    const char *unit, *label; /* the unit, such as "%", follows the number with no space */
    const char *path;         /* of the file that gave its formulas */
    unsigned decimals;
    GPtrArray *formulas; /* alternatives: the first whose counters were read is used */
};

struct metrics {
    GPtrArray *all;
    GStringChunk *strings;
    bool lacks_built_in;
};

/* A share from here on would be shown as 100%. */
#define ALWAYS_COUNTED 0.995

struct metric_value {
    const struct metric *metric;
    double value;
    double counted; /* the share of the time for which its counters had the PMU */
};

struct metrics *metrics_new(void);
void metrics_free(struct metrics *metrics);
typedef struct metrics Metrics;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Metrics, metrics_free)

/* Adds it, with no formula, if it is new. */
struct metric *metrics_named(struct metrics *metrics, const char *name);
