/* A line on stderr that counts the samples of a long read, if stderr is a terminal. */
#pragma once

#include "analyzer/model/event.h"

/* Returns a sink that passes events on. If `sink` writes to stdout, other than to a file, the line
 * is erased before that output appears, and does not come back. */
struct sink progress_start(struct sink sink);
void progress_end(void);

/* For whoever else writes to stderr. */
void progress_erase(void);
