/* Reads definitions of metrics. conf/metrics.ini shows their form. */
#pragma once

#include "analyzer/metrics/metrics.h"

/* What it says of a metric replaces what earlier files said. Each fault is a call of `complain`. */
void metrics_read_file(struct metrics *metrics, const char *path,
                       void (*complain)(void *context, const char *message), void *context);
