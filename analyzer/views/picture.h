/* Draws a line's bytes against the threads that read and write them. */
#pragma once

#include "analyzer/findings/report.h"
#include "analyzer/views/page.h"

#define FINDING_INDENT 3

struct picture_row {
    struct named_thread thread;
    uint8_t flags[LONGEST_LINE];
};

/* Returns struct picture_row, one for each thread. */
GArray *picture_rows(const struct reported_line *line);
/* The letter for one of a row's bytes. */
char picture_mark(uint8_t flags);

void picture_write(struct page *page, const struct reported_line *line);
