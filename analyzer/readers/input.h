/* Reads a recording or a perf.data, whichever a path is. */
#pragma once

#include "analyzer/model/profile.h"

/* `input` is a file, "-" for standard input, a recording, or a directory of them, which stands for
 * its latest. NULL stands for this user's latest recording. Nothing is read yet. */
struct profile *input_open(const char *input, GError **error);
/* Fills in the profile, apart from its events, which go to the sink. */
bool input_read(struct profile *profile, struct sink sink, GError **error);
