/* Reads the lines of an INI file as people type and paste them. Nothing here allocates. */
#pragma once

#include "common/settings/settings.h"

#define INI_LINE_CAPACITY (SETTING_TEXT_SIZE + 64)

struct ini_reader {
    const char *path; /* only labels faults */
    void (*complain)(void *context, const char *message);
    void *context;
    /* These get text without quotes and comments. A faulty header gives NULL. */
    void (*take_section)(void *owner, char *name);
    void (*take_key)(void *owner, const char *name, const char *value);
    void *owner;

    const char *at, *end;
    unsigned line_number, faults;
    char line[INI_LINE_CAPACITY];
};

/* Returns the number of faults. */
unsigned ini_read(struct ini_reader *reader, const char *text, size_t size);

/* Reports a fault as FILE:LINE. */
PRINTF_LIKE(2) void ini_complain(struct ini_reader *reader, const char *format, ...);

char *ini_trim(char *text);
/* Returns the text without its quotes and trailing comment, or NULL if its quotes are faulty. */
char *ini_unquote(struct ini_reader *reader, char *text);
