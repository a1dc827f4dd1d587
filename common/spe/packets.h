/* Decodes what Arm's Statistical Profiling Extension writes, whether it comes from an AUX area or
 * from a perf.data, and on any machine. A record is a run of packets about one operation. */
#pragma once

#include "common/system/bytes.h"

/* The kernel drives no processor whose records can be longer. */
#define LONGEST_SPE_RECORD (2 * KIB)

/* The bits of an events packet. */
enum spe_event {
    SPE_L1_ACCESS = 1 << 2,
    SPE_L1_REFILL = 1 << 3,
    SPE_TLB_ACCESS = 1 << 4,
    SPE_TLB_WALK = 1 << 5,
    SPE_LAST_LEVEL_ACCESS = 1 << 8,
    SPE_LAST_LEVEL_MISS = 1 << 9,
    SPE_REMOTE_ACCESS = 1 << 10,
};

/* What a record lacks is 0. */
struct spe_record {
    uint64_t ip, address, physical_address; /* without tags */
    uint64_t ticks;                         /* of the generic timer */
    uint64_t events;
    uint32_t context;  /* the thread, if the kernel keeps that in CONTEXTIDR */
    uint16_t latency;  /* cycles from dispatch to completion */
    uint16_t source;   /* its meaning depends on the processor */
    uint8_t direction; /* ACCESS_READ, ACCESS_WRITE, or 0 if it is no access */
    bool atomic, has_ip, has_context, has_source;
};

/* Moves the next record out of `trace`, and adds to `damaged` those that it has to pass over. When
 * it returns false, what is left is the start of a record, and under LONGEST_SPE_RECORD. */
bool spe_record_take(struct bytes *trace, struct spe_record *record, uint64_t *damaged);
