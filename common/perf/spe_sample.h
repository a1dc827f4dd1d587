/* Puts an SPE record in the terms of the kernel's own memory samples, as perf does. */
#pragma once

#include "common/perf/record.h"
#include "common/spe/packets.h"

/* `processor` is the core's MIDR_EL1, or 0. The time, thread, CPU and period are left to the
 * caller.
 */
struct perf_sample spe_sample(const struct spe_record *record, uint64_t processor);
