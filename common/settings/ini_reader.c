/* inih parses the keys and values. The reader that feeds it counts and trims the lines, and takes
 * the section headers, which inih would cut at 49 bytes or at the first ']' of a pattern. */
#include "common/settings/ini_reader.h"

#include <ini.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void ini_complain(struct ini_reader *reader, const char *format, ...) {
    char message[SETTINGS_MESSAGE_SIZE];
    int length =
        snprintf(message, sizeof message, "%.600s:%u: ", reader->path, reader->line_number);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof message - (size_t)length, format, arguments);
    va_end(arguments);
    reader->faults++;
    reader->complain(reader->context, message);
}

static size_t prefix_length(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++) {
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return strlen(*prefixes);
    }
    return 0;
}

/* Text pasted from the web brings no-break spaces, zero-width spaces and byte-order marks. */
static size_t blank_length(const char *text) {
    static const char *const blanks[] = {" ", "\t", "\u00a0", "\u200b", "\ufeff", "\x1a", NULL};
    return prefix_length(text, blanks);
}

char *ini_trim(char *text) {
    for (size_t length; (length = blank_length(text));)
        text += length;
    char *end = text;
    for (char *at = text; *at;) {
        size_t length = blank_length(at);
        at += length ? length : 1;
        if (!length)
            end = at;
    }
    *end = '\0';
    return text;
}

static bool starts_comment(const char *text) {
    return *text == '#' || *text == ';';
}

static char *cut_comment(char *text) {
    for (char *at = text; *at; at++) {
        size_t blank = blank_length(at);
        if ((blank || at == text) && starts_comment(at + blank)) {
            *at = '\0';
            break;
        }
    }
    return ini_trim(text);
}

char *ini_unquote(struct ini_reader *reader, char *text) {
    static const char *const pairs[][2] = {
        {"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};
    text = ini_trim(text);
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (strncmp(text, pairs[i][0], strlen(pairs[i][0])) != 0)
            continue;
        text += strlen(pairs[i][0]);
        char *closing = strstr(text, pairs[i][1]);
        if (!closing || *cut_comment(closing + strlen(pairs[i][1]))) {
            ini_complain(reader,
                         closing ? "text follows the closing quote" : "a quote is not closed");
            return NULL;
        }
        *closing = '\0';
        return text;
    }
    return cut_comment(text);
}

/* The ']' that ends a header, past any [classes] in its pattern. */
static char *header_end(char *header) {
    int depth = 0;
    for (char *at = header; *at; at++) {
        depth += (*at == '[') - (*at == ']');
        if (depth == 0)
            return at;
    }
    return NULL;
}

static char *read_header(struct ini_reader *reader, char *header) {
    char *end = header_end(header);
    if (!end || *cut_comment(end + 1)) {
        ini_complain(reader, end ? "text follows the section's ']'" : "the section lacks its ']'");
        return NULL;
    }
    *end = '\0';
    return ini_unquote(reader, header + 1);
}

/* Returns the next line without its indentation, or NULL at the end. */
static char *next_line(struct ini_reader *reader) {
    if (reader->at == reader->end)
        return NULL;
    const char *start = reader->at;
    while (reader->at < reader->end && *reader->at != '\n' && *reader->at != '\r')
        reader->at++;
    size_t length = (size_t)(reader->at - start);
    if (reader->end - reader->at >= 2 && memcmp(reader->at, "\r\n", 2) == 0)
        reader->at++;
    reader->at += reader->at < reader->end;
    reader->line_number++;

    snprintf(reader->line, sizeof reader->line, "%.*s", (int)length, start);
    char *line = ini_trim(reader->line);
    if (length >= sizeof reader->line && !starts_comment(line)) {
        ini_complain(reader, "the line is longer than %zu bytes", sizeof reader->line - 1);
        *line = '\0';
    }
    return line;
}

static char *feed_inih(char *buffer, int capacity, void *context) {
    struct ini_reader *reader = context;
    for (char *line; (line = next_line(reader));) {
        if (!*line || starts_comment(line))
            continue;
        if (*line == '[') {
            reader->take_section(reader->owner, read_header(reader, line));
            continue;
        }
        if (!strpbrk(line, "=:")) {
            ini_complain(reader, "expected 'key = value', not '%.60s'", cut_comment(line));
            continue;
        }
        snprintf(buffer, (size_t)capacity, "%s", line);
        return buffer;
    }
    return NULL;
}

static int take_pair(void *context, const char *section, const char *typed_name,
                     const char *typed_value) {
    (void)section;
    struct ini_reader *reader = context;
    char name_copy[INI_LINE_CAPACITY], value_copy[INI_LINE_CAPACITY];
    snprintf(name_copy, sizeof name_copy, "%s", typed_name);
    snprintf(value_copy, sizeof value_copy, "%s", typed_value);
    const char *name = ini_unquote(reader, name_copy);
    const char *value = name ? ini_unquote(reader, value_copy) : NULL;
    if (value)
        reader->take_key(reader->owner, name, value);
    return 1;
}

unsigned ini_read(struct ini_reader *reader, const char *text, size_t size) {
    reader->at = text;
    reader->end = text + size;
    ini_max_line = INI_LINE_CAPACITY + 2;
    ini_allow_inline_comments = false; /* ini_unquote() cuts them, since only it knows of quotes */
    if (memchr(text, '\0', size)) {
        reader->line_number = 1;
        ini_complain(reader, "the file is UTF-16 or binary; save it as UTF-8");
    } else if (ini_parse_stream(feed_inih, reader, take_pair, reader) != 0) {
        ini_complain(reader, "a line at or before this one is not 'key = value'");
    }
    return reader->faults;
}
