/* pprof's gzip-compressed profile.proto. */
#pragma once

#include "analyzer/views/export/stacks.h"

#include <stdio.h>

/* There must be a sample. Fails only if the profile cannot be compressed. */
bool pprof_write(const struct stacks *stacks, FILE *stream);
