/* Turns the kernel's samples into records. Register values and stack bytes end here. */
#pragma once

#include "agent/watch/rounds.h"

/* Empties a ring of `tracee`'s samples, and returns how many there were. */
unsigned samples_drain(struct tap *tap, struct tracee *tracee, struct rounds *rounds);
/* Records what a thread's counters have gained since its last sample. */
void samples_read_totals(struct roster *roster, struct tracee *tracee);
