/* Where recordings are created. Failures are negative errno values. */
#pragma once

#include "common/recording/codec.h"

#include <limits.h>
#include <sys/types.h>

#define HOME_PATH_SIZE 32
#define LATEST_LINK "latest"

/* This user's own directory. It holds recordings unless `output` is set, and always the link to
 * the latest one. It ignores TMPDIR, because a program and its children must agree on it. */
void home_path(char path[HOME_PATH_SIZE]);
/* Opens it too, as directory_open_own() does. */
int home_open(bool create, char path[HOME_PATH_SIZE]);

/* Creates a new recording for `program` inside `output`, or in the home if that is empty, and
 * makes it the latest. `path` receives its absolute path. */
int recording_create(const char *output, const char *program, char path[PATH_MAX]);

/* Whether recording_create() would work, without creating anything. */
int recording_check_output(const char *output);

/* The same until this machine restarts. */
uint64_t boot_identity(void);

int recording_add_record(const char *path, const char *file, const struct record *record);

/* Adds a problem that concerns the whole recording to its manifest. */
int recording_add_problem(const char *path, enum problem problem, const char *explanation);

/* Says why recording_create() failed and what to do. */
void recording_explain_failure(const char *output, int error, char *text, size_t capacity);
