#pragma once

#include "analyzer/analysis/report.h"

#include <stdio.h>

/* docs/report.md describes the keys. */
void report_write_json(const struct report *report, FILE *stream);
