/* What the browser shows, as lines of text for a given width. */
#pragma once

#include "analyzer/findings/report.h"
#include "analyzer/views/c2c/tables.h"

/* The headings, and the rows from `first` on that there is room for. */
GPtrArray *screen_of_lines(const struct ranking *ranking, guint first, guint count, unsigned width);
/* One line's offsets, threads, variables, paths and struct. */
GPtrArray *screen_of_line(const struct ranking *ranking, const struct c2c_display *display,
                          const struct report *report, guint index, unsigned width);
GPtrArray *screen_of_statistics(const struct ranking *ranking);
