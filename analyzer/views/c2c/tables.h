/* The columns of the two c2c tables, for the text and the browser alike. */
#pragma once

#include "analyzer/c2c/ranking.h"
#include "analyzer/views/grid.h"

struct c2c_display {
    unsigned node_detail; /* how often -N was given */
    bool full_symbols, source_lines;
};

void c2c_add_line(struct grid *grid, const struct ranking *ranking, guint index);
/* With a NULL row it adds the line's totals, which head its rows. */
void c2c_add_row(struct grid *grid, const struct ranking *ranking,
                 const struct c2c_display *display, guint index, const struct c2c_row *row);
