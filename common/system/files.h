/* File access that is safe in directories which others can write to. Nothing here allocates.
 * Failures are negative errno values. */
#pragma once

#include "linesman/basics.h"

#include <sys/stat.h>

/* Reads a whole small file and ends it with a NUL. Gives -EFBIG, with the buffer filled, if the
 * file is longer. */
ssize_t file_read(const char *path, char *buffer, size_t capacity);

/* The number that a /proc or /sys file starts with, or `fallback`. */
long file_read_number(const char *path, long fallback);

/* Opens an absolute path as an O_PATH directory, optionally creating what is missing as private
 * directories. Gives -ELOOP if the last part is a link, or if an earlier link is another user's. */
int directory_open(const char *path, bool create);

/* As directory_open(), but creates only the last part, and gives -EPERM if anyone but this user and
 * root can write to it. */
int directory_open_own(const char *path, bool create);

/* Creates and opens `stem`, or else the first free one of `stem`.2, `stem`.3 and so on. `stem` is
 * changed to the name used, and needs room for that. */
int directory_create_unique(int parent, char *stem, size_t capacity);

/* Opens a file that is no link, and creates it as private if need be, whatever the umask. */
int file_open_private(int directory, const char *name, int flags);

/* Creates a private directory, whatever the umask. Returns 0 if it was not there before. */
int directory_create(int parent, const char *name);

/* Atomically makes `name` a symbolic link that holds `text`. */
int link_replace(int directory, const char *name, const char *text);

/* Reads a symbolic link into a NUL-terminated string. */
bool link_read(int directory, const char *name, char *text, size_t capacity);

/* Puts the working directory before a relative path. */
bool path_make_absolute(const char *path, char *absolute, size_t capacity);

const char *path_basename(const char *path);

static inline uint64_t modification_time(const struct stat *status) {
    return (uint64_t)status->st_mtim.tv_sec * SECOND + (uint64_t)status->st_mtim.tv_nsec;
}
