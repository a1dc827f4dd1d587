#include "analyzer/views/grid.h"

#include "analyzer/model/each.h"
#include "analyzer/views/page.h"

#define GAP 2
#define FRAME 4 /* a dash and a space on each side of a group's name */
#define LEAST_TEXT_WIDTH 14

struct placed {
    struct column column;
    unsigned width;
    bool hidden;
};

struct grid {
    GArray *columns;
    GPtrArray *cells;
    guint next;
};

struct grid *grid_new(void) {
    struct grid *grid = g_new(struct grid, 1);
    *grid = (struct grid){NEW_ARRAY(struct placed), g_ptr_array_new_with_free_func(g_free), 0};
    return grid;
}

void grid_free(struct grid *grid) {
    g_array_unref(grid->columns);
    g_ptr_array_unref(grid->cells);
    g_free(grid);
}

void grid_add(struct grid *grid, struct column column, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *text = printable(raw);
    if (grid->next == grid->columns->len)
        g_array_append_vals(grid->columns,
                            &(struct placed){column, (unsigned)strlen(column.title), false}, 1);
    struct placed *placed = &g_array_index(grid->columns, struct placed, grid->next++);
    placed->width = MAX(placed->width, printed_width(text));
    g_ptr_array_add(grid->cells, text);
}

void grid_end_row(struct grid *grid) {
    grid->next = 0;
}

/* The width of the columns from `*at` on that are in its group. Moves `*at` past them. */
static unsigned group_width(struct placed **at, const struct placed *end) {
    const char *group = (*at)->column.group;
    unsigned width = 0;
    do
        width += (*at)->hidden ? 0 : GAP + (*at)->width;
    while (++*at < end && group && g_strcmp0((*at)->column.group, group) == 0);
    return width;
}

static void widen_for_groups(struct grid *grid) {
    struct placed *at = (struct placed *)(void *)grid->columns->data;
    for (const struct placed *end = at + grid->columns->len; at < end;) {
        struct placed *first = at;
        unsigned width = group_width(&at, end), count = (unsigned)(at - first);
        unsigned needed = first->column.group ? GAP + (unsigned)strlen(first->column.group) +
                                                    (count > 1 ? FRAME : 0)
                                              : 0;
        for (; width < needed; width++)
            first[width % count].width++;
    }
}

static unsigned total_width(const struct grid *grid, unsigned most_for_text) {
    unsigned total = 0;
    EACH_ELEMENT (struct placed, placed, grid->columns)
        total += placed->hidden ? 0
                                : GAP + (placed->column.is_text ? MIN(placed->width, most_for_text)
                                                                : placed->width);
    return total;
}

static void fit(struct grid *grid, unsigned width) {
    while (total_width(grid, LEAST_TEXT_WIDTH + width / 16) > width) {
        unsigned highest = 0;
        EACH_ELEMENT (struct placed, placed, grid->columns)
            highest = MAX(highest, placed->hidden ? 0 : placed->column.expendable);
        if (!highest)
            break;
        EACH_ELEMENT (struct placed, placed, grid->columns)
            placed->hidden |= placed->column.expendable == highest;
    }
    unsigned most = LEAST_TEXT_WIDTH;
    while (most < width && total_width(grid, most + 1) <= width)
        most++;
    EACH_ELEMENT (struct placed, placed, grid->columns)
        placed->width = placed->column.is_text ? MIN(placed->width, most) : placed->width;
}

static void append_run(GString *line, char character, unsigned count) {
    memset(g_string_set_size(line, line->len + count)->str + line->len - count, character, count);
}

static void append_cell(GString *line, const struct placed *placed, const char *text) {
    g_autofree char *cut =
        printed_width(text) > placed->width ? printable_within(text, placed->width) : NULL;
    unsigned spare = placed->width - printed_width(cut ? cut : text);
    append_run(line, ' ', GAP + (placed->column.is_text ? 0 : spare));
    g_string_append(line, cut ? cut : text);
    append_run(line, ' ', placed->column.is_text ? spare : 0);
}

static void append_groups(GString *line, const struct grid *grid) {
    struct placed *at = (struct placed *)(void *)grid->columns->data;
    for (const struct placed *end = at + grid->columns->len; at < end;) {
        const char *group = at->column.group;
        unsigned width = group_width(&at, end), length = group ? (unsigned)strlen(group) : 0;
        if (!group || width < GAP + length + FRAME) {
            g_string_append_printf(line, "%*s", (int)width, group && length < width ? group : "");
            continue;
        }
        unsigned dashes = width - GAP - length - 2;
        append_run(line, ' ', GAP);
        append_run(line, '-', dashes / 2);
        g_string_append_printf(line, " %s ", group);
        append_run(line, '-', dashes - dashes / 2);
    }
}

static void end_line(GPtrArray *lines, GString *line) {
    g_ptr_array_add(lines, g_strchomp(g_strdup(line->str)));
    g_string_truncate(line, 0);
}

GPtrArray *grid_lines(struct grid *grid, unsigned width) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) line = g_string_new(""), rule = g_string_new("");
    if (grid->columns->len)
        widen_for_groups(grid);
    if (width)
        fit(grid, width);
    if (grid->columns->len)
        append_groups(line, grid);
    end_line(lines, line);
    EACH_ELEMENT (struct placed, placed, grid->columns) {
        if (placed->hidden)
            continue;
        append_cell(line, placed, placed->column.title);
        append_run(rule, ' ', GAP);
        append_run(rule, '.', placed->width);
    }
    end_line(lines, line);
    end_line(lines, rule);
    for (guint cell = 0; cell < grid->cells->len;) {
        EACH_ELEMENT (struct placed, placed, grid->columns) {
            const char *text = grid->cells->pdata[cell++];
            if (!placed->hidden)
                append_cell(line, placed, text);
        }
        end_line(lines, line);
    }
    return lines;
}
