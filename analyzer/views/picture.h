/* Draws a line's bytes against the threads that read and write them. */
#pragma once

#include "analyzer/analysis/report.h"
#include "analyzer/views/page.h"

#define FINDING_INDENT 3

void picture_write(struct page *page, const struct reported_line *line);
