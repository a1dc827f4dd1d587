/* Reads the settings, and gives the process a place in a recording.
 * Only the process that founds a recording prints anything. */
#pragma once

#include "agent/process/subject.h"

/* Returns false if the process is not to be recorded. */
bool enrol(struct subject *subject, int argument_count, char *const *environment);
bool enrol_forked_child(struct subject *subject);

/* Opens the calling thread's clock event and keeps only its ring. */
bool enrolment_start_sampling(struct subject *subject);

/* Lets `user` write to the recording. Call it while still root, and with 0 to undo it. */
void enrolment_admit_user(struct subject *subject, uid_t user);
/* Moves to a recording of the current user's own, if the present one is out of reach. */
void enrolment_follow_user(struct subject *subject);

void enrolment_say_closing_line(const struct subject *subject);
/* Records what the collector could not. The children of a `sandboxed` process are left alone. */
void enrolment_leave(const struct subject *subject, bool sandboxed);
