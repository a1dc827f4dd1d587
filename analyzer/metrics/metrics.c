#include "analyzer/metrics/metrics.h"

#include "analyzer/model/each.h"

static void metric_free(gpointer metric) {
    g_ptr_array_unref(((struct metric *)metric)->formulas);
    g_free(metric);
}

struct metrics *metrics_new(void) {
    struct metrics *metrics = g_new0(struct metrics, 1);
    metrics->all = g_ptr_array_new_with_free_func(metric_free);
    metrics->strings = g_string_chunk_new(KIB);
    return metrics;
}

void metrics_free(struct metrics *metrics) {
    g_ptr_array_unref(metrics->all);
    g_string_chunk_free(metrics->strings);
    g_free(metrics);
}

struct metric *metrics_named(struct metrics *metrics, const char *name) {
    EACH_POINTER (struct metric, metric, metrics->all) {
        if (strcmp(metric->name, name) == 0)
            return metric;
    }
    struct metric *metric = g_new(struct metric, 1);
    name = g_string_chunk_insert(metrics->strings, name);
    *metric =
        (struct metric){name, "", name, NULL, 2, g_ptr_array_new_with_free_func(formula_free)};
    g_ptr_array_add(metrics->all, metric);
    return metric;
}
