#pragma once

#include "analyzer/findings/report.h"

#define DEFAULT_LEAST_SHARE 0.01

/* The profile must outlive the report. */
struct report *analyse(const struct profile *profile, struct options options);
void report_free(struct report *report);
