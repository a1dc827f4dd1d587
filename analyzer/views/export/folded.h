/* Folded stacks, as flame graphs take them: "thread;outer;inner;[data] variable weight". */
#pragma once

#include "analyzer/views/export/stacks.h"

#include <stdio.h>

void folded_write(const struct stacks *stacks, FILE *stream);
