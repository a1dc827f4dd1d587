/* Decides which allocations are to get whole cache lines, so that a fix can be tried without a
 * rebuild. */
#pragma once

#include "common/settings/settings.h"

/* A larger block shares only its ends, and clearing or copying it would cost more than that. */
#define LARGEST_ISOLATED (16 * KIB)

/* The size of a line, or 0 while nothing is isolated. */
extern size_t isolation_line_size HIDDEN;

/* The settings must last. */
void isolation_start(const struct settings *settings);
/* Takes the id of the allocating stack. */
bool isolation_covers(uint32_t stack);
