/* Sorts a hardware sample by where its data came from, into the classes that `perf c2c` counts. */
#pragma once

#include "analyzer/model/event.h"

/* A sample can be in several. */
enum count {
    COUNT_RECORDS,
    COUNT_LOCKED,
    COUNT_BLOCKED_BY_DATA,
    COUNT_BLOCKED_BY_ADDRESS,
    COUNT_LOADS,
    COUNT_LOAD_UNCACHED,
    COUNT_LOAD_IO,
    COUNT_LOAD_MISS,
    COUNT_LOAD_NO_ADDRESS,
    COUNT_FILL_BUFFER,
    COUNT_L1,
    COUNT_L2,
    COUNT_LLC,
    COUNT_LOCAL_HITM,
    COUNT_REMOTE_HITM,
    COUNT_REMOTE_HIT,
    COUNT_LOCAL_DRAM,
    COUNT_REMOTE_DRAM,
    COUNT_LOCAL_EXCLUSIVE, /* the state of a line from DRAM */
    COUNT_LOCAL_SHARED,
    COUNT_REMOTE_EXCLUSIVE,
    COUNT_REMOTE_SHARED,
    COUNT_LOCAL_PEER,
    COUNT_REMOTE_PEER,
    COUNT_STORES,
    COUNT_STORE_UNCACHED,
    COUNT_STORE_NO_ADDRESS,
    COUNT_STORE_L1_HIT,
    COUNT_STORE_L1_MISS,
    COUNT_STORE_NO_LEVEL,
    COUNT_UNMAPPED,
    COUNT_UNPARSED,
    COUNT_KINDS,
};

typedef uint32_t count_set;
#define IN(count) (UINT32_C(1) << COUNT_##count)
#define ANY_HITM (IN(LOCAL_HITM) | IN(REMOTE_HITM))
#define ANY_PEER (IN(LOCAL_PEER) | IN(REMOTE_PEER))

count_set data_source_classify(uint64_t data_source, bool has_address, bool unmapped);

/* Whether the core had the line already, as far as the sample tells. */
bool data_source_is_near(uint64_t data_source);
/* Whether the sample tells that it had not. Many stores tell neither. */
bool data_source_is_far(uint64_t data_source);
/* A memory sample's latency, or a typical one for its data source. */
uint32_t data_source_cycles(const struct event_details *sample);
