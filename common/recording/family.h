/* Lets a new program find the recording of its nearest recorded ancestor.
 *
 * An environment variable would be simpler, but the host would see it. Instead each recorded
 * process keeps a symbolic link, named by its pid, in the user's home directory (see home.h). */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct family {
    char recording[PATH_MAX];       /* empty if the founder could not create one */
    char guest_directory[PATH_MAX]; /* where it writes instead, once root has become another user */
    bool founder; /* this process began the recording, and speaks for all of them */
};

/* Looks at this process before its last exec, then at its ancestors. Only those with the same
 * `output` setting count. */
bool family_find(const char *output, char *const *environment, struct family *family);

/* For `linesman record`, which changes the environment anyway: lets even a process whose ancestors
 * have all exited find the recording. */
void family_pass_on(const char *output, const struct family *family);

/* `pid` is the caller's, in its own namespace. */
void family_enter(const char *output, const struct family *family, pid_t pid);
void family_leave(const char *output, pid_t pid);
