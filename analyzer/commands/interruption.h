/* Puts off the signals that would end linesman, so that it can end its child and tidy up first. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Signals that linesman was started ignoring or blocking stay so. */
void interruption_defer(void);
bool interruption_is_pending(void);
/* If one is pending, linesman dies of it here. */
void interruption_allow(void);

/* Runs a command to its end, with no input and its standard output discarded, and gives its status
 * as waitpid() does. If an interruption comes, it ends the command and its descendants, and returns
 * false without an error. Call it only while interruptions are deferred. */
bool run_unless_interrupted(char **command, char **environment, int *status, GError **error);
