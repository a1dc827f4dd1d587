/* Lets a process go on writing to root's recording after it has become another user. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* Gives `user` a directory of their own inside the recording, and the right to pass through
 * linesman's directories above it. If another directory bars the way, theirs is made in root's home
 * (see home.h), and the recording gets a link to it: true means that this call did so.
 * `directory` is unchanged on failure. */
bool recording_admit_user(const char *path, uid_t user, char directory[PATH_MAX]);
