/* The files of a recording, which may be anything that a directory can hold. */
#pragma once

#include "common/recording/codec.h"

#include <glib.h>

/* The most that a recording's files may add up to. */
#define RECORDING_SIZE_LIMIT (8192 * MIB)

/* The paths in a directory whose names have a prefix, in order. */
GPtrArray *directory_list(const char *directory, const char *prefix);
/* The process directories of a recording, whichever user wrote them. */
GPtrArray *directory_list_processes(const char *recording);
bool directory_has(const char *directory, const char *name);

/* Fails, with the reason in `fault`, unless it is a readable regular file. */
bool file_measure(const char *path, uint64_t *size, const char **fault);
/* Returns how many bytes there were. */
size_t file_read_part(const char *path, uint64_t offset, void *buffer, size_t size);
/* All of it, or NULL with the reason in `fault`. */
GBytes *file_load(const char *path, const char **fault);

static inline struct bytes bytes_in(GBytes *bytes) {
    return (struct bytes){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}
