#pragma once

#include <glib.h>

/* Errors are only ever shown, so they need no codes. Evaluates to false. */
#define FAIL(error, ...)                                                                           \
    (g_set_error(error, g_quark_from_static_string("linesman"), 0, __VA_ARGS__), false)
