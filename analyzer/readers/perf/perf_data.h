/* Reads what `perf record` or simpleperf wrote, from a file or a pipe. */
#pragma once

#include "analyzer/model/profile.h"

/* Damage is no error, as long as the events are described. */
bool perf_data_read(struct profile *profile, int descriptor, struct sink sink, GError **error);
