/* A clock sample that falls due during a watchpoint's trap is taken just after the access, and so
 * looks like a wait for the line. While a word traps, nearly all of its samples are of that kind.
 */
#pragma once

#include "analyzer/evidence/lines.h"

/* Takes their weight away. The line's watches must be in order. */
void trap_samples_discard(struct line *line);
