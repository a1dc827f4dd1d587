/* Tells the planner what each sample and hit showed. */
#pragma once

#include "agent/watch/rounds.h"
#include "common/code/access.h"

/* Decides which of the accesses around an interrupted instruction its sample goes to. The nearest
 * has it, unless that is uncertain and one ahead is on a line that is known to be shared. Those
 * that are passed over are put up for watching. */
bool feedback_choose_access(struct rounds *rounds, unsigned slot, const struct function *function,
                            const struct raw_sample *raw, struct access *chosen);

/* For a clock sample or a memory sample. */
void feedback_note_access(struct rounds *rounds, unsigned slot, const struct raw_sample *raw,
                          const struct access *access);

/* Returns false if the hit served its round's own ends, and is not to be recorded. Otherwise it
 * fills in what the round adds to the record. `access` is all 0 if none is known. */
bool feedback_note_hit(struct rounds *rounds, struct tracee *tracee, const struct raw_sample *raw,
                       const struct access *access, struct sample_record *record);
