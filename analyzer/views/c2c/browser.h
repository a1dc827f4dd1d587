/* Browses the c2c tables on a terminal. */
#pragma once

#include "analyzer/findings/report.h"
#include "analyzer/views/c2c/tables.h"

/* Returns false at once if the terminal cannot do it. */
bool c2c_browse(struct c2c_tally *tally, const struct report *report, enum c2c_sort sort,
                bool show_all, struct c2c_display display);
