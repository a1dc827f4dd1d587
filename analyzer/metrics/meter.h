/* Works out the metrics of one sample, or of many together. */
#pragma once

#include "analyzer/metrics/metrics.h"
#include "analyzer/model/event.h"

struct meter *meter_new(const struct metrics *metrics);
void meter_free(struct meter *meter);

void meter_add(struct meter *meter, const struct event_details *details);
/* Puts a struct metric_value in `values` for each metric that has one, and starts afresh. */
void meter_take(struct meter *meter, GArray *values);

/* A counter that the metric needs and that no sample had, or NULL. */
const char *meter_lack(const struct meter *meter, const struct metric *metric);

/* The share of the time since the previous sample for which the counters had the PMU. */
static inline double counted_share(const struct event_details *details) {
    return details->enabled > details->running ? (double)details->running / (double)details->enabled
                                               : 1;
}

/* In the counter's unit, and extrapolated over the time that it was not counted. */
static inline double reading_value(const struct event_details *details,
                                   const struct reading *reading) {
    return (double)reading->change * reading->counter->scale /
           (details->running ? counted_share(details) : 1);
}
