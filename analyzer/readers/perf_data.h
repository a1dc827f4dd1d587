/* Reads the instruction addresses of the samples in a file that `perf record` wrote. */
#pragma once

#include "analyzer/model/profile.h"

struct profile *perf_data_read(const char *path, GError **error);

/* `modified` is the file's time, which stands in for build ids where it has none. */
bool perf_data_parse(struct profile *profile, struct bytes file, uint64_t modified,
                     uint64_t most_inflated, GError **error);
