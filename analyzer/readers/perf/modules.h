/* The files that a perf.data's processes map, which become modules once a sample falls in them. */
#pragma once

#include "analyzer/model/profile.h"

struct mapped_file;
struct mapped_files;

/* A file without a build id is trusted only if it is no newer than `recorded`. */
struct mapped_files *mapped_files_new(struct profile *profile, uint64_t recorded);
void mapped_files_free(struct mapped_files *files);

/* `build_id` may be NULL. */
struct mapped_file *mapped_file_of(struct mapped_files *files, const char *path,
                                   const char *build_id);
const char *mapped_file_path(const struct mapped_file *file);

/* Where the file is gone, the location has the offset, and still leads to the warning about that.
 */
uint64_t mapped_file_location(struct mapped_file *file, uint64_t offset);
/* The file's static data, zeroed data included, if it covers `address` when the file's `offset` is
 * mapped at `start`. Else NULL. */
const struct object *mapped_file_data(struct mapped_file *file, uint64_t start, uint64_t offset,
                                      uint64_t address);
/* Whether the loader would start an anonymous mapping there, for the zeroed data of the file whose
 * static data starts at `bias`. */
bool mapped_file_starts_zeroes(const struct mapped_file *file, uint64_t bias, uint64_t start);
