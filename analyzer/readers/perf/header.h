/* What a perf.data says about its events and its machine. A file has that around its records, and
 * a pipe among them. */
#pragma once

#include "analyzer/model/profile.h"
#include "analyzer/readers/perf/file.h"

struct perf_event {
    struct perf_event_attr attributes;
    const char *name, *unit;
    double scale;
};

struct perf_header {
    struct profile *profile;
    GPtrArray *events;
    GHashTable *events_by_id;
    GHashTable *build_ids; /* by path */
};

void perf_header_init(struct perf_header *header, struct profile *profile);
void perf_header_deinit(struct perf_header *header);

/* Leaves the descriptor at the first record, and gives the records' size, or UINT64_MAX. It may
 * put a copy that can seek in the descriptor's place. */
bool perf_header_read(struct perf_header *header, int descriptor, uint64_t *size, GError **error);
/* Takes one of the perf tool's own records. */
void perf_header_add(struct perf_header *header, const struct perf_record *record);

/* The event that one of the kernel's records belongs to, or NULL. */
const struct perf_event *perf_header_event_of(const struct perf_header *header,
                                              const struct perf_record *record);
