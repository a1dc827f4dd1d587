/* What limits any result from a profile. Each of these adds sentences to `warnings`. */
#pragma once

#include "analyzer/naming/namer.h"

PRINTF_LIKE(2) void warn(GPtrArray *warnings, const char *format, ...);
/* Leaves out the causes that `already_said` gives, unless that is NULL. */
void warn_of_recording(GPtrArray *warnings, const struct profile *profile,
                       const char *already_said);
/* Covers those that the namer has been asked about. */
void warn_of_binaries(GPtrArray *warnings, const struct namer *namer);
