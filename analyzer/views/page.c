#include "analyzer/views/page.h"

#include <unistd.h>

static const char *const ESCAPES[] = {
    [STYLE_STRONG] = "1",  [STYLE_FAINT] = "2",      [STYLE_BAD] = "1;31",
    [STYLE_GOOD] = "1;32", [STYLE_CAUTION] = "1;33", [STYLE_READ] = "1;36"};

struct page page_open(FILE *stream) {
    const char *no_colour = g_getenv("NO_COLOR");
    return (struct page){.stream = stream,
                         .width = PAGE_WIDTH,
                         .colour = isatty(fileno(stream)) && !(no_colour && *no_colour) &&
                                   g_strcmp0(g_getenv("TERM"), "dumb") != 0};
}

static bool is_plain_ascii(const char *text) {
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

char *printable(const char *text) {
    if (is_plain_ascii(text))
        return g_strdup(text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new("");
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        GUnicodeType type = g_unichar_type(character);
        bool acts = type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
                    type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
        g_string_append_unichar(safe, acts ? '?' : character);
    }
    return g_string_free(safe, FALSE);
}

/* How many of the first `size` bytes fit in `room` columns. `width` receives what they take. */
static size_t fitting(const char *text, size_t size, unsigned room, unsigned *width) {
    const char *at = text;
    for (*width = 0; at < text + size; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        unsigned columns = g_unichar_iszerowidth(character) ? 0
                           : g_unichar_iswide(character)    ? 2
                                                            : 1;
        if (*width + columns > room)
            break;
        *width += columns;
    }
    return (size_t)(at - text);
}

unsigned printed_width(const char *text) {
    unsigned width = (unsigned)strlen(text);
    if (!is_plain_ascii(text))
        fitting(text, width, UINT_MAX / 2, &width);
    return width;
}

char *printable_within(const char *text, unsigned width) {
    g_autofree char *safe = printable(text);
    unsigned used;
    size_t size = strlen(safe);
    if (fitting(safe, size, width, &used) == size)
        return g_steal_pointer(&safe);
    return g_strdup_printf("%.*s..", (int)fitting(safe, size, width - 2, &used), safe);
}

static void put(struct page *page, enum style style, const char *text, size_t size) {
    if (page->colour && style != STYLE_PLAIN && size)
        fprintf(page->stream, "\033[%sm%.*s\033[0m", ESCAPES[style], (int)size, text);
    else
        fwrite(text, 1, size, page->stream);
}

void page_pad(struct page *page, unsigned column) {
    for (; page->column < column; page->column++)
        fputc(' ', page->stream);
}

void page_line(struct page *page, unsigned column, unsigned wrapped_column) {
    if (page->column)
        fputc('\n', page->stream);
    page->column = 0;
    page->indent = wrapped_column;
    page_pad(page, column);
}

void page_gap(struct page *page) {
    page_line(page, 0, 0);
    fputc('\n', page->stream);
}

/* How much of the text to put on the current line: all, or whole words, or part of a word that no
 * line could hold. */
static size_t first_part(const struct page *page, const char *text) {
    unsigned width;
    size_t size = strlen(text),
           fit = fitting(text, size, page->width - MIN(page->column, page->width), &width);
    size_t words = fit;
    while (fit < size && words > 0 && text[words] != ' ')
        words--;
    return words || page->column > page->indent ? words : fit;
}

void page_write(struct page *page, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = printable(raw);
    for (const char *text = safe; *text;) {
        unsigned width;
        size_t size = first_part(page, text);
        fitting(text, size, page->width, &width);
        put(page, style, text, size);
        page->column += width;
        text += size;
        text += strspn(text, " ");
        if (*text)
            page_line(page, page->indent, page->indent);
    }
}
