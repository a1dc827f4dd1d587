/* `perf record --threads` writes a directory: a perf.data called "data", and for each of its
 * threads a part "data.N" that holds only records. */
#pragma once

#include "analyzer/model/profile.h"
#include "analyzer/readers/perf/file.h"

#define PERF_DIRECTORY_HEAD "data"

bool is_perf_directory(const char *path);

/* Returns the record's time, or 0. */
typedef uint64_t part_handler(void *context, const struct perf_record *record);

/* Hands over the records of the parts in the profile's directory, keeping the parts abreast in
 * time. What cannot be read goes into the profile's damage. */
void parts_read(struct profile *profile, part_handler *handle, void *context);
