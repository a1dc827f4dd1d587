#include "common/perf/spe_sample.h"

#define LEVEL(name) PERF_MEM_S(LVL, name)
#define HIT(level, number) (LEVEL(HIT) | LEVEL(level) | PERF_MEM_S(LVLNUM, number))
#define PEER PERF_MEM_S(SNOOPX, PEER)

#define FROM_L1 (HIT(L1, L1) | PERF_MEM_S(SNOOP, NONE))
#define FROM_L2 (HIT(L2, L2) | PERF_MEM_S(SNOOP, NONE))
#define FROM_PEER_CORE (HIT(L2, L2) | PEER)
#define FROM_CLUSTER (HIT(L3, L3) | PEER)
#define FROM_SYSTEM_CACHE (HIT(L3, L3) | PERF_MEM_S(SNOOP, HIT))
#define FROM_OTHER_CHIP                                                                            \
    (LEVEL(REM_CCE1) | PERF_MEM_S(LVLNUM, ANY_CACHE) | PERF_MEM_S(REMOTE, REMOTE) | PEER)
#define FROM_DRAM (HIT(LOC_RAM, RAM) | PERF_MEM_S(SNOOP, NONE))
#define FROM_UNKNOWN (LEVEL(NA) | PERF_MEM_S(LVLNUM, NA) | PERF_MEM_S(SNOOP, NA))

#define SOURCES 16

static const uint64_t ARM_SOURCES[SOURCES] = {
    [0x0] = FROM_L1,           [0x8] = FROM_L2,      [0x9] = FROM_PEER_CORE,  [0xa] = FROM_CLUSTER,
    [0xb] = FROM_SYSTEM_CACHE, [0xc] = FROM_CLUSTER, [0xd] = FROM_OTHER_CHIP, [0xe] = FROM_DRAM};
static const uint64_t AMPERE_SOURCES[SOURCES] = {
    [0x0] = FROM_PEER_CORE, [0x3] = FROM_SYSTEM_CACHE, [0x5] = FROM_OTHER_CHIP,
    [0x7] = FROM_DRAM,      [0x8] = FROM_L1,           [0x9] = FROM_L2};

/* What the values of a data source packet mean on a processor, or NULL if that is unknown. */
static const uint64_t *sources_of(uint64_t processor) {
    enum { ARM = 0x41, AMPERE = 0xc0, AMPERE_1A = 0xac4 };
    static const uint16_t arm_parts[] = {
        0xd0c, 0xd49, 0xd40, 0xd4f, 0xd84, 0xd83, /* Neoverse N1, N2, V1, V2, V3, V3AE */
        0xd4b, 0xd4d, 0xd81, 0xd89, 0xd87,        /* Cortex A78C, A715, A720, A720AE, A725 */
        0xd44, 0xd4c, 0xd4e, 0xd82, 0xd85};       /* Cortex X1, X1C, X3, X4, X925 */
    uint64_t maker = processor >> 24 & 0xff, part = processor >> 4 & 0xfff;
    for (size_t i = 0; maker == ARM && i < COUNT_OF(arm_parts); i++) {
        if (part == arm_parts[i])
            return ARM_SOURCES;
    }
    return maker == AMPERE && part == AMPERE_1A ? AMPERE_SOURCES : NULL;
}

/* The events mean the same everywhere, but cannot show that another core had the line. */
static uint64_t level_from_events(uint64_t events) {
    uint64_t remote = events & SPE_REMOTE_ACCESS ? LEVEL(REM_CCE1) : 0;
    if (events & (SPE_LAST_LEVEL_ACCESS | SPE_LAST_LEVEL_MISS))
        return remote | LEVEL(L3) | (events & SPE_LAST_LEVEL_MISS ? LEVEL(MISS) : LEVEL(HIT));
    if (events & (SPE_L1_ACCESS | SPE_L1_REFILL))
        return remote | LEVEL(L1) | (events & SPE_L1_REFILL ? LEVEL(MISS) : LEVEL(HIT));
    return remote;
}

static uint64_t level_of(const struct spe_record *record, const uint64_t *sources) {
    /* These processors are done with a store before it has its line. */
    if (sources && record->direction == ACCESS_WRITE)
        return FROM_UNKNOWN;
    return sources && record->has_source && record->source < SOURCES && sources[record->source]
               ? sources[record->source]
               : level_from_events(record->events);
}

static uint64_t translation_of(uint64_t events) {
    if (!(events & (SPE_TLB_ACCESS | SPE_TLB_WALK)))
        return 0;
    return PERF_MEM_S(TLB, WK) |
           (events & SPE_TLB_WALK ? PERF_MEM_S(TLB, MISS) : PERF_MEM_S(TLB, HIT));
}

struct perf_sample spe_sample(const struct spe_record *record, uint64_t processor) {
    struct perf_sample sample = {.ip = record->ip,
                                 .address = record->address,
                                 .physical_address = record->physical_address,
                                 .latency = record->latency};
    if (record->direction)
        sample.data_source =
            (record->direction == ACCESS_READ ? PERF_MEM_S(OP, LOAD) : PERF_MEM_S(OP, STORE)) |
            (record->atomic ? PERF_MEM_S(LOCK, LOCKED) : 0) |
            level_of(record, sources_of(processor)) | translation_of(record->events);
    return sample;
}
