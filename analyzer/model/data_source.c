#include "analyzer/model/data_source.h"

#define LEVEL(name) PERF_MEM_LVL_##name
#define IF(condition, count) ((condition) ? IN(count) : 0)

static count_set classify_hit(union perf_mem_data_src source, bool remote) {
    uint64_t level = source.mem_lvl;
    bool modified = source.mem_snoop & PERF_MEM_SNOOP_HITM,
         peer = source.mem_snoopx & PERF_MEM_SNOOPX_PEER;
    bool shared = source.mem_snoop & PERF_MEM_SNOOP_HIT;
    count_set memory = 0;
    if (level & LEVEL(LOC_RAM))
        memory |= IN(LOCAL_DRAM) | (shared ? IN(LOCAL_SHARED) : IN(LOCAL_EXCLUSIVE));
    if (remote || (level & (LEVEL(REM_RAM1) | LEVEL(REM_RAM2))))
        memory |= IN(REMOTE_DRAM) | (shared ? IN(REMOTE_SHARED) : IN(REMOTE_EXCLUSIVE));
    return IF(level & LEVEL(UNC), LOAD_UNCACHED) | IF(level & LEVEL(IO), LOAD_IO) |
           IF(level & LEVEL(LFB), FILL_BUFFER) | IF(level & LEVEL(L1), L1) |
           IF(level & LEVEL(L2), L2) | IF((level & LEVEL(L3)) && !modified, LLC) |
           IF((level & LEVEL(L3)) && modified, LOCAL_HITM) |
           IF((level & (LEVEL(L2) | LEVEL(L3))) && peer, LOCAL_PEER) | memory;
}

static count_set classify_remote_cache(union perf_mem_data_src source) {
    if (source.mem_snoop & PERF_MEM_SNOOP_HIT)
        return IN(REMOTE_HIT);
    if (source.mem_snoop & PERF_MEM_SNOOP_HITM)
        return IN(REMOTE_HITM);
    return source.mem_snoopx & PERF_MEM_SNOOPX_PEER ? IN(REMOTE_HIT) | IN(REMOTE_PEER) : 0;
}

static count_set classify_load(union perf_mem_data_src source) {
    /* With hops, "remote" may be as near as the next core. */
    bool remote = source.mem_remote && !source.mem_hops;
    return (source.mem_lvl & LEVEL(HIT) ? classify_hit(source, remote) : 0) |
           (remote || (source.mem_lvl & (LEVEL(REM_CCE1) | LEVEL(REM_CCE2)))
                ? classify_remote_cache(source)
                : 0) |
           IF(source.mem_lvl & LEVEL(MISS), LOAD_MISS);
}

static count_set classify_store(uint64_t level) {
    return IF((level & LEVEL(HIT)) && (level & LEVEL(UNC)), STORE_UNCACHED) |
           IF((level & LEVEL(HIT)) && (level & LEVEL(L1)), STORE_L1_HIT) |
           IF((level & LEVEL(MISS)) && (level & LEVEL(L1)), STORE_L1_MISS) |
           IF(level & LEVEL(NA), STORE_NO_LEVEL);
}

/* Like perf, this goes by the mask of levels and not by their number, so that the two agree. */
count_set data_source_classify(uint64_t data_source, bool has_address, bool unmapped) {
    union perf_mem_data_src source = {.val = data_source};
    count_set counts = IN(RECORDS) | IF(source.mem_lock & PERF_MEM_LOCK_LOCKED, LOCKED) |
                       IF(source.mem_blk & PERF_MEM_BLK_DATA, BLOCKED_BY_DATA) |
                       IF(source.mem_blk & PERF_MEM_BLK_ADDR, BLOCKED_BY_ADDRESS);
    switch (memory_direction(data_source)) {
    case ACCESS_READ:
        return counts | IN(LOADS) |
               (has_address ? classify_load(source) | IF(unmapped, UNMAPPED) : IN(LOAD_NO_ADDRESS));
    case ACCESS_WRITE:
        return counts | IN(STORES) |
               (has_address ? classify_store(source.mem_lvl) | IF(unmapped, UNMAPPED)
                            : IN(STORE_NO_ADDRESS));
    default:
        return counts | IN(UNPARSED);
    }
}

static bool hits(union perf_mem_data_src source, uint64_t levels, unsigned number) {
    return (source.mem_lvl & LEVEL(HIT))
               ? source.mem_lvl & levels
               : !(source.mem_lvl & LEVEL(MISS)) && source.mem_lvl_num == number;
}

bool data_source_is_near(uint64_t data_source) {
    union perf_mem_data_src source = {.val = data_source};
    return (hits(source, LEVEL(L1), PERF_MEM_LVLNUM_L1) ||
            hits(source, LEVEL(L2), PERF_MEM_LVLNUM_L2)) &&
           !(source.mem_snoop & PERF_MEM_SNOOP_HITM) &&
           !(source.mem_snoopx & PERF_MEM_SNOOPX_PEER) && !source.mem_remote;
}

bool data_source_is_far(uint64_t data_source) {
    union perf_mem_data_src source = {.val = data_source};
    bool has_level = (source.mem_lvl & ~(uint64_t)LEVEL(NA)) ||
                     (source.mem_lvl_num && source.mem_lvl_num != PERF_MEM_LVLNUM_NA);
    return !data_source_is_near(data_source) &&
           (has_level || source.mem_remote || (source.mem_snoop & PERF_MEM_SNOOP_HITM) ||
            (source.mem_snoopx & PERF_MEM_SNOOPX_PEER));
}

uint32_t data_source_cycles(const struct event_details *sample) {
    if (sample->latency)
        return sample->latency;
    uint64_t data_source = sample->data_source;
    enum { NEAR_LOAD = 4, UNKNOWN = 14, FAR = 100 };
    union perf_mem_data_src source = {.val = data_source};
    uint8_t direction = memory_direction(data_source);
    if (!direction || data_source_is_near(data_source))
        return direction == ACCESS_READ ? NEAR_LOAD : 1;
    return source.mem_lvl & (LEVEL(HIT) | LEVEL(MISS)) ? FAR : UNKNOWN;
}
