/* pprof's gzip-compressed profile.proto. */
#pragma once

#include "analyzer/views/export/stacks.h"

#include <stdio.h>

/* There must be a sample. */
void pprof_write(struct stacks *stacks, FILE *stream);
