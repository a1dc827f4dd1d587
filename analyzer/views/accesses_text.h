/* Lists the variables on a line, with who uses them and from where. */
#pragma once

#include "analyzer/findings/report.h"
#include "analyzer/views/page.h"

/* The column of the innermost details. */
#define DETAIL 16

void write_accesses(struct page *page, const struct report *report,
                    const struct reported_line *line);
void write_frame(struct page *page, const char *lead, const struct source_frame *frame);
void write_share(struct page *page, enum style style, double share);
