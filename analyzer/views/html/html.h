/* Writes a report as one page that needs no other file. */
#pragma once

#include "analyzer/findings/report.h"

#include <stdio.h>

/* The report must have been made with the `breakdown` option. */
void report_write_html(const struct report *report, bool with_source, FILE *stream);
