/* Lays text out for a terminal. Every piece is made harmless first, since names come from the
 * profiled program and may hold anything. */
#pragma once

#include "linesman/basics.h"

#include <glib.h>
#include <stdio.h>

#define PAGE_WIDTH 100
#define LEAST_PAGE_WIDTH 76

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_BAD,
    STYLE_GOOD,
    STYLE_CAUTION,
    STYLE_READ
};

struct page {
    FILE *stream;
    bool colour;
    unsigned width;          /* at least LEAST_PAGE_WIDTH */
    unsigned column, indent; /* wrapped lines start at `indent` */
};

/* Uses colour on a terminal, unless NO_COLOR is set. */
struct page page_open(FILE *stream);

/* Adds to the current line, and wraps between words. */
PRINTF_LIKE(3) void page_write(struct page *page, enum style style, const char *format, ...);
/* Ends the current line if it has text, and starts the next at a column. */
void page_line(struct page *page, unsigned column, unsigned wrapped_column);
void page_pad(struct page *page, unsigned column);
/* Leaves an empty line. */
void page_gap(struct page *page);

/* Valid UTF-8 without control or direction characters. */
char *printable(const char *text);
/* The columns that printable text takes. */
unsigned printed_width(const char *text);
/* Printable, and cut to at most `width` columns. */
char *printable_within(const char *text, unsigned width);
