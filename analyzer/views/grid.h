/* Lays out a table whose columns can be grouped under a second heading, and dropped where there is
 * no room for them. */
#pragma once

#include "linesman/basics.h"

#include <glib.h>

#define ABSENT "-"

struct column {
    const char *group, *title; /* the group may be NULL */
    unsigned expendable;       /* the highest go first, and 0 never does */
    bool is_text;              /* goes to the left, and can be cut short */
};

struct grid;

struct grid *grid_new(void);
void grid_free(struct grid *grid);

/* Every row must have the same columns. The text is made printable. */
PRINTF_LIKE(3) void grid_add(struct grid *grid, struct column column, const char *format, ...);
void grid_end_row(struct grid *grid);

#define GRID_HEADINGS 3
/* The lines of the headings, then one for each row, within `width` columns if that is not 0. */
GPtrArray *grid_lines(struct grid *grid, unsigned width);
