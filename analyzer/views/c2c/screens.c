#include "analyzer/views/c2c/screens.h"

#include "analyzer/findings/closeup.h"
#include "analyzer/model/each.h"
#include "analyzer/views/accesses_text.h"
#include "analyzer/views/c2c/text.h"
#include "analyzer/views/struct_text.h"

GPtrArray *screen_of_lines(const struct ranking *ranking, guint first, guint count,
                           unsigned width) {
    struct grid *grid = grid_new();
    for (guint i = first; i < MIN(first + count, ranking->lines->len); i++)
        c2c_add_line(grid, ranking, i);
    GPtrArray *lines = grid_lines(grid, width);
    grid_free(grid);
    return lines;
}

/* Closes a stream from open_memstream(), and takes its text. */
static GPtrArray *lines_of(FILE *stream, char **text) {
    fclose(stream);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (char *rest = *text; rest;)
        g_ptr_array_add(lines, g_strdup(strsep(&rest, "\n")));
    free(*text);
    return lines;
}

static void write_offsets(FILE *stream, const struct ranking *ranking,
                          const struct c2c_display *display, guint index, unsigned width) {
    struct grid *grid = grid_new();
    g_autoptr(GPtrArray) rows = ranking_rows(ranking, ranking_line(ranking, index));
    EACH_POINTER (struct c2c_row, row, rows)
        c2c_add_row(grid, ranking, display, index, row);
    g_autoptr(GPtrArray) lines = grid_lines(grid, width);
    grid_free(grid);
    EACH_POINTER (char, line, lines)
        fprintf(stream, "%s\n", line);
}

static void write_heading(struct page *page, const char *heading) {
    page_line(page, 0, 0);
    fprintf(page->stream, "\n%s\n", heading);
}

static void write_closeup(struct page *page, const struct report *report, struct place place) {
    struct closeup closeup = closeup_of(report, place);
    if (closeup.line) {
        write_heading(page, "Variables, threads and paths");
        write_accesses(page, report, closeup.line);
    }
    if (closeup.layout) {
        write_heading(page, "Struct");
        struct_write(page, closeup.layout);
    }
    if (closeup.finding) {
        write_heading(page,
                      closeup.finding->kind == SHARING_FALSE ? "False sharing" : "True sharing");
        page_line(page, 3, 3);
        page_write(page, STYLE_PLAIN, "%s", closeup.finding->advice);
    }
    closeup_clear(&closeup);
}

GPtrArray *screen_of_line(const struct ranking *ranking, const struct c2c_display *display,
                          const struct report *report, guint index, unsigned width) {
    char *text;
    size_t size;
    struct page page = {.stream = open_memstream(&text, &size),
                        .width = MAX(width, LEAST_PAGE_WIDTH)};
    write_offsets(page.stream, ranking, display, index, width);
    write_closeup(&page, report, ranking_line(ranking, index)->place);
    return lines_of(page.stream, &text);
}

GPtrArray *screen_of_statistics(const struct ranking *ranking) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    c2c_write_statistics(ranking, stream);
    return lines_of(stream, &text);
}
