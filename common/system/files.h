/* File access that is safe in directories which others can write to. Nothing here allocates.
 * Failures are negative errno values. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Reads a whole small file and ends it with a NUL. Gives -EFBIG, with the buffer filled, if the
 * file is longer. */
ssize_t file_read(const char *path, char *buffer, size_t capacity);

/* The number that a /proc or /sys file starts with, or `fallback`. */
long file_read_number(const char *path, long fallback);

/* Opens an absolute path as an O_PATH directory, optionally creating what is missing as private
 * directories. Gives -ELOOP if the last part is a link, or if an earlier link is another user's. */
int directory_open(const char *path, bool create);

/* As directory_open(), but gives -EPERM unless this user owns the directory and alone can write
 * to it. */
int directory_open_own(const char *path, bool create);

/* Creates and opens `stem`, or else the first free one of `stem`.2, `stem`.3 and so on. `stem` is
 * changed to the name used, and needs room for that. */
int directory_create_unique(int parent, char *stem, size_t capacity);

/* Atomically makes `name` a symbolic link that holds `text`. */
int link_replace(int directory, const char *name, const char *text);

/* Reads a symbolic link into a NUL-terminated string. */
bool link_read(int directory, const char *name, char *text, size_t capacity);

/* Puts the working directory before a relative path. */
bool path_make_absolute(const char *path, char *absolute, size_t capacity);

const char *path_basename(const char *path);
