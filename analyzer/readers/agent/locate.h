#pragma once

#include <glib.h>

/* `input` is a file, a recording, or a directory of them, which stands for its latest. NULL stands
 * for this user's latest recording. Returns the recording's path. */
char *recording_locate(const char *input, GError **error);
