/* Makes samples of the Arm SPE trace in a perf.data. Its records say neither which process they are
 * of nor, mostly, which thread, so that is worked out from the kernel's records around them. */
#pragma once

#include "analyzer/readers/perf/header.h"
#include "analyzer/readers/perf/order.h"

/* What spe_trace_read() adds to the order. No record in a file gets there with this type. */
#define RECORD_OF_SPE_SAMPLE UINT32_MAX

struct spe_trace;

struct spe_trace *spe_trace_new(const struct perf_header *header);
/* Notes in the profile what was damaged. */
void spe_trace_finish(struct spe_trace *trace);

/* Whether the file has said that it holds one. */
bool spe_trace_is_present(const struct spe_trace *trace);

/* Takes the perf tool's own records as they stand in the file, and ignores most. `latest` is the
 * latest time in the file so far. */
void spe_trace_read(struct spe_trace *trace, const struct perf_record *record,
                    struct perf_file *file, struct order *order, uint64_t latest);

/* These take records in order of time: the kernel's, and those of type RECORD_OF_SPE_SAMPLE. */
void spe_trace_follow(struct spe_trace *trace, const struct perf_record *record);
struct perf_sample spe_trace_sample(const struct spe_trace *trace,
                                    const struct perf_record *record);
