/* inih parses the keys and values. The reader that feeds it counts and trims the lines, and takes
 * the section headers, which inih would cut at 49 bytes or at the first ']' of a pattern. */
#include "common/settings/ini_file.h"

#include "common/settings/keys.h"

#include <fnmatch.h>
#include <ini.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define LINE_CAPACITY (SETTING_TEXT_SIZE + 64)
#define MOST_KEYS 32

enum section { SECTION_DEFAULT, SECTION_THIS_APP, SECTION_OTHER };

struct reader {
    const struct settings_request *request;
    const char *path, *at, *end;
    unsigned line_number, faults;
    enum section section;
    char line[LINE_CAPACITY];
    struct settings *settings;
    struct settings in_section;
    unsigned line_in_section[MOST_KEYS];
    bool set_for_app[MOST_KEYS];
};

PRINTF_LIKE(2) static void complain(struct reader *reader, const char *format, ...) {
    char message[SETTINGS_MESSAGE_SIZE];
    int length =
        snprintf(message, sizeof message, "%.600s:%u: ", reader->path, reader->line_number);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof message - (size_t)length, format, arguments);
    va_end(arguments);
    reader->faults++;
    reader->request->complain(reader->request->context, message);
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

static char *trim(char *text) {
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
    return trim(text);
}

/* Returns the text without its quotes and trailing comment, or NULL if its quotes are faulty. */
static char *unquote(struct reader *reader, char *text) {
    static const char *const pairs[][2] = {
        {"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};
    text = trim(text);
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (strncmp(text, pairs[i][0], strlen(pairs[i][0])) != 0)
            continue;
        text += strlen(pairs[i][0]);
        char *closing = strstr(text, pairs[i][1]);
        if (!closing || *cut_comment(closing + strlen(pairs[i][1]))) {
            complain(reader, closing ? "text follows the closing quote" : "a quote is not closed");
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

static bool matches(const char *pattern, const char *name) {
    return pattern && name && fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static enum section read_header(struct reader *reader, char *header) {
    char *end = header_end(header);
    if (!end || *cut_comment(end + 1)) {
        complain(reader, end ? "text follows the section's ']'" : "the section lacks its ']'");
        return SECTION_OTHER;
    }
    *end = '\0';
    char *name = unquote(reader, header + 1);
    if (!name)
        return SECTION_OTHER;
    if (strcasecmp(name, "default") == 0)
        return SECTION_DEFAULT;
    char *rest = strncasecmp(name, "app", 3) == 0 ? trim(name + 3) : NULL;
    if (!rest || *rest != ':') {
        complain(reader, "unknown section [%.60s]; write [default] or [app:NAME]", name);
        return SECTION_OTHER;
    }
    const char *pattern = unquote(reader, rest + 1);
    if (pattern && (!*pattern || strchr(pattern, '/')))
        complain(reader, "[app:NAME] takes the name of an executable, without its directory");
    return matches(pattern, reader->request->app) || matches(pattern, reader->request->alias)
               ? SECTION_THIS_APP
               : SECTION_OTHER;
}

/* Returns the next line without its indentation, or NULL at the end. */
static char *next_line(struct reader *reader) {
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
    char *line = trim(reader->line);
    if (length >= sizeof reader->line && !starts_comment(line)) {
        complain(reader, "the line is longer than %zu bytes", sizeof reader->line - 1);
        *line = '\0';
    }
    return line;
}

static char *feed_inih(char *buffer, int capacity, void *context) {
    struct reader *reader = context;
    for (char *line; (line = next_line(reader));) {
        if (!*line || starts_comment(line))
            continue;
        if (*line == '[') {
            reader->section = read_header(reader, line);
            memset(reader->line_in_section, 0, sizeof reader->line_in_section);
            continue;
        }
        if (!strpbrk(line, "=:")) {
            complain(reader, "expected 'key = value', not '%.60s'", cut_comment(line));
            continue;
        }
        snprintf(buffer, (size_t)capacity, "%s", line);
        return buffer;
    }
    return NULL;
}

/* Two values for one key in one section leave it open which was meant. */
static bool set_in_section(struct reader *reader, const struct key *key, const char *value) {
    char fault[SETTINGS_MESSAGE_SIZE / 2], before[LINE_CAPACITY], after[LINE_CAPACITY];
    unsigned *earlier_line = &reader->line_in_section[key_index(key)];
    key_format(key, &reader->in_section, before, sizeof before);
    if (!key_set(key, value, &reader->in_section, fault, sizeof fault)) {
        complain(reader, "%s", fault);
        return false;
    }
    key_format(key, &reader->in_section, after, sizeof after);
    if (*earlier_line && strcmp(before, after) != 0) {
        complain(reader, "'%s' already has another value on line %u", key_name(key), *earlier_line);
        return false;
    }
    *earlier_line = reader->line_number;
    return true;
}

static int take_key(void *context, const char *section, const char *typed_name,
                    const char *typed_value) {
    (void)section;
    struct reader *reader = context;
    char name_copy[LINE_CAPACITY], value_copy[LINE_CAPACITY], fault[SETTINGS_MESSAGE_SIZE / 2];
    snprintf(name_copy, sizeof name_copy, "%s", typed_name);
    snprintf(value_copy, sizeof value_copy, "%s", typed_value);
    const char *name = unquote(reader, name_copy);
    const char *value = name ? unquote(reader, value_copy) : NULL;
    if (!value)
        return 1;
    const struct key *key = key_find(name, fault, sizeof fault);
    if (!key) {
        complain(reader, "%s", fault);
    } else if (set_in_section(reader, key, value)) {
        /* An app's section wins over [default], wherever each stands in the file. */
        bool *set_for_app = &reader->set_for_app[key_index(key)];
        *set_for_app |= reader->section == SECTION_THIS_APP;
        if (reader->section == (*set_for_app ? SECTION_THIS_APP : SECTION_DEFAULT))
            key_set(key, value, reader->settings, fault, sizeof fault);
    }
    return 1;
}

unsigned ini_apply(const struct settings_request *request, const char *path, const char *text,
                   size_t size, struct settings *settings) {
    struct reader reader = {
        .request = request, .path = path, .at = text, .end = text + size, .settings = settings};
    ini_max_line = LINE_CAPACITY + 2;
    ini_allow_inline_comments = false; /* unquote() cuts them, since only it knows of quotes */
    if (memchr(text, '\0', size)) {
        reader.line_number = 1;
        complain(&reader, "the file is UTF-16 or binary; save it as UTF-8");
    } else if (ini_parse_stream(feed_inih, &reader, take_key, &reader) != 0) {
        complain(&reader, "a line at or before this one is not 'key = value'");
    }
    return reader.faults;
}
