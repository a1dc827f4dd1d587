/* Sorts a profile's accesses by the cache line that they touch. */
#pragma once

#include "analyzer/naming/namer.h"
#include "common/sharing/byte_set.h"

/* Joins enum access_flags in a touch: it is made by a runtime's lock, semaphore or allocator. */
#define ACCESS_IN_LOCK_ROUTINE 0x8000

/* An event's part in one line. */
struct touch {
    const struct event *event;
    /* Where the address and the object come from. For a clock sample whose instruction overwrote
     * its address, that is a breakpoint hit on the same instruction. */
    const struct event *source;
    byte_set bytes;
    uint64_t address; /* of the first of them, in the thread's process */
    float weight;     /* its part of the event's */
    uint16_t flags;
    bool accompanied; /* another thread was running on another CPU */
};

struct line {
    struct place place;
    uint64_t size;
    GArray *touches; /* in order of time */
    GArray *watches; /* likewise, with words counted from this line's start; NULL if it was never
                        watched */
    bool hit;        /* by a watchpoint */
    bool fleeting;   /* busy, but for too short a time to be watched */
    bool shared;     /* more than one thread touches it */
    bool timed;      /* its weights are CPU time */

    /* Only where there is nothing but hardware samples. */
    bool sizes_in_doubt; /* accesses of unknown size may or may not overlap */
    bool may_be_chance;  /* if its threads seem to keep to different bytes */
};

struct lines {
    GPtrArray *all;
    GHashTable *by_place;
    uint64_t line_size;
    uint64_t accompanied_samples;
    uint64_t *accompanied_by_input;
};

struct lines lines_collect(const struct profile *profile, struct namer *namer, uint64_t line_size);
void lines_clear(struct lines *lines);
