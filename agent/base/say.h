/* The agent's few messages. */
#pragma once

#include "linesman/basics.h"

/* Notes which file stderr is. */
void say_init(void);

/* Writes one line to stderr, unless the host has since put another file there. Call it inside an
 * interlude_begin_writing(). */
PRINTF_LIKE(1) void say(const char *format, ...);
