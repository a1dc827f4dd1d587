/* Builds and scripts run the same few programs over and over, each with one thread. The recording
 * keeps count, so that their later runs can be left alone until they have something to share. */
#pragma once

#include <stdbool.h>

/* A program is an executable with a number of arguments. Returns whether its runs so far have been
 * several, and none has needed a collector. */
bool repeats_look_up(const char *recording, const char *executable, int argument_count);

/* Says how this run has turned out. Only the first call after a look-up counts. */
void repeats_note(bool needs_collector);
