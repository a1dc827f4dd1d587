/* Takes the records out of a perf.data one by one, so that its size does not matter. The layout is
 * that of the kernel's tools/perf/Documentation/perf.data-file-format.txt. */
#pragma once

#include "common/perf/record.h"

#include <glib.h>

/* The records that the perf tool adds to the kernel's. */
enum {
    TOOL_RECORD_ATTRIBUTES = 64,
    TOOL_RECORD_TRACING_DATA = 66,
    TOOL_RECORD_BUILD_ID = 67,
    TOOL_RECORD_FINISHED_ROUND = 68,
    TOOL_RECORD_AUXTRACE_INFO = 70,
    TOOL_RECORD_AUXTRACE = 71,
    TOOL_RECORD_EVENT_UPDATE = 78,
    TOOL_RECORD_TIME_CONVERSION = 79,
    TOOL_RECORD_FEATURE = 80,
    TOOL_RECORD_COMPRESSED = 81,
    TOOL_RECORD_COMPRESSED_AND_PADDED = 83,
};

struct perf_record {
    struct perf_event_header header;
    struct bytes content;
};

/* Moves the first record out of `bytes`, if all of it is there. */
bool perf_record_split(struct bytes *bytes, struct perf_record *record);

struct perf_file;

/* Reads at most `size` bytes from where the descriptor stands. */
struct perf_file *perf_file_new(int descriptor, uint64_t size);
void perf_file_free(struct perf_file *file);

/* Decompresses as it goes. The record lasts until the next call. */
bool perf_file_next(struct perf_file *file, struct perf_record *record);
/* Gives the data that follows a TOOL_RECORD_AUXTRACE piece by piece, which ends the record's life.
 * `piece` starts empty. What the caller leaves of it, which must be little, starts the next one. */
bool perf_file_more_attached(struct perf_file *file, struct bytes *piece);
/* After the last record: what kept the rest from being read, or NULL. */
const char *perf_file_damage(const struct perf_file *file);
