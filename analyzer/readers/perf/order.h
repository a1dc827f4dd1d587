/* Puts a perf.data's records in order of time. Each CPU's come in batches, so a mapping can stand
 * after the samples in it. */
#pragma once

#include "analyzer/readers/perf/file.h"

typedef void record_handler(void *context, const struct perf_record *record);

struct order;

struct order *order_new(record_handler *handle, void *context);
/* Hands over what is left, and frees it. */
void order_finish(struct order *order);

void order_add(struct order *order, uint64_t time, const struct perf_record *record);
/* perf has emptied every ring once more, so nothing is to come from before the last time it did. */
void order_end_round(struct order *order);
