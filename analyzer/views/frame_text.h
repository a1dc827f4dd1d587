#pragma once

#include "analyzer/naming/namer.h"

/* Such as "serve server.c:40", or "libz.so.1+0x4a10" where nothing is known. It is printable. */
char *frame_text(const struct source_frame *frame);
/* Long C++ names lose their template arguments. It is printable. */
char *shorten(const char *name);
