/* Parses the kernel's perf records, whether they come from a ring or from a perf.data.
 * include/uapi/linux/perf_event.h gives the layouts. */
#pragma once

#include "common/system/bytes.h"

#include <linux/perf_event.h>

#define NO_CPU UINT16_MAX
/* A branch record is where it came from, where it went, and flags. */
#define BRANCH_WORDS 3

#define BRANCH_ON_WRONG_PATH 1

struct branch_flags {
    uint64_t mispredicted : 1, predicted : 1, in_transaction : 1, aborted : 1;
    uint64_t cycles : 16; /* since the branch before; 0 if unknown */
    uint64_t type : 4, speculation : 2, rest : 38;
};

static inline struct branch_flags branch_flags(uint64_t word) {
    struct branch_flags flags;
    memcpy(&flags, &word, sizeof flags);
    return flags;
}

/* The counters that were read with a sample. */
struct perf_counters {
    uint64_t count, enabled, running;
    struct bytes values;
    unsigned stride, id_offset; /* in words; an offset of 0 means that there are no ids */
};

/* Fields that the event does not record are 0 or empty. The bytes point into the record. */
struct perf_sample {
    uint64_t id, ip, time, address, period, latency, data_source, physical_address;
    uint32_t pid, tid;
    uint16_t cpu;
    uint64_t register_abi;
    struct perf_counters counters;
    struct bytes callchain, branches, registers, stack;
};

/* These take a record's content, which follows its header. */

bool perf_sample_parse(const struct perf_event_attr *event, struct bytes content,
                       struct perf_sample *sample);

/* One of the fields from PERF_SAMPLE_IDENTIFIER to PERF_SAMPLE_TIME and PERF_SAMPLE_ID, without
 * parsing the rest. Other records than samples have them at their end, and PERF_SAMPLE_CPU too. 0
 * if it is absent. */
uint64_t perf_record_field(const struct perf_event_attr *event, uint32_t type, struct bytes content,
                           uint64_t field);

/* How many samples a record says were lost. */
uint64_t perf_record_lost(uint32_t type, struct bytes content);

/* Also takes what read() gives for an event. */
bool perf_counters_parse(uint64_t read_format, struct bytes *from, struct perf_counters *counters);

static inline uint64_t perf_counter_value(const struct perf_counters *counters, uint64_t index) {
    return word_at(counters->values, index * counters->stride);
}

static inline uint64_t perf_counter_id(const struct perf_counters *counters, uint64_t index) {
    return counters->id_offset
               ? word_at(counters->values, index * counters->stride + counters->id_offset)
               : 0;
}

/* ACCESS_READ, ACCESS_WRITE or neither, from a sample's data source. */
static inline uint8_t memory_direction(uint64_t data_source) {
    uint64_t operation = data_source >> PERF_MEM_OP_SHIFT;
    return operation & PERF_MEM_OP_LOAD    ? ACCESS_READ
           : operation & PERF_MEM_OP_STORE ? ACCESS_WRITE
                                           : 0;
}

static inline bool is_kernel_address(uint64_t address) {
    return address >> 63;
}
