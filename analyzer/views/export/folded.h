/* Folded stacks, as flame graphs take them: "thread;outer;inner;[data] variable weight". */
#pragma once

#include "analyzer/views/export/stacks.h"

#include <stdio.h>

/* Uses up the totals. */
void folded_write(struct stacks *stacks, FILE *stream);
