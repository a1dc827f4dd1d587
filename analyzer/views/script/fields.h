/* The fields that `linesman script` can print. */
#pragma once

#include "linesman/basics.h"

#include <glib.h>

enum script_field {
    FIELD_COMM = 1 << 0,
    FIELD_PID = 1 << 1,
    FIELD_TID = 1 << 2,
    FIELD_CPU = 1 << 3,
    FIELD_TIME = 1 << 4,
    FIELD_PERIOD = 1 << 5,
    FIELD_EVENT = 1 << 6,
    FIELD_ADDR = 1 << 7,
    FIELD_IP = 1 << 8,
    FIELD_SYM = 1 << 9,
    FIELD_SYMOFF = 1 << 10,
    FIELD_DSO = 1 << 11,
    FIELD_SRCLINE = 1 << 12,
    FIELD_BRSTACK = 1 << 13,
    FIELD_METRIC = 1 << 14,
    FIELD_VARIABLE = 1 << 15,
};

#define DEFAULT_FIELDS                                                                             \
    (FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_PERIOD | FIELD_EVENT | FIELD_IP |     \
     FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_METRIC)

/* A list that starts with a plain name replaces `fields`; +name and -name change them. */
bool fields_parse(const char *list, unsigned *fields, GError **error);
