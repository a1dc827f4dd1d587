/* Sorts a profile's accesses by the cache line that they touch. */
#pragma once

#include "analyzer/evidence/sites.h"
#include "analyzer/evidence/threads.h"
#include "analyzer/naming/namer.h"
#include "common/sharing/warmth.h"

/* Joins enum access_flags in a touch: it is made by a runtime's lock, semaphore or allocator. */
#define ACCESS_IN_LOCK_ROUTINE 0x8000

/* A lock routine that reads its lock writes it too. */
static inline bool conflicts_with_reads(uint16_t flags) {
    return flags & (ACCESS_WRITE | ACCESS_IN_LOCK_ROUTINE);
}

/* An event's part in one line. */
struct touch {
    const struct event *event;
    /* Where the address and the object come from. For a clock sample whose instruction overwrote
     * its address, that is a breakpoint hit on the same instruction. */
    const struct event *source;
    const struct site *site;
    uint64_t address; /* of the first of its bytes, in the thread's process */
    byte_set bytes;
    float weight; /* its part of the event's */
    uint16_t flags;
    bool concurrent; /* another thread was running on another CPU */
    bool alone;      /* no thread that could reach the line was at work around then */
};

/* A candidate counts once a watchpoint has seen its instruction make such an access. */
static inline bool touch_is_certain(const struct touch *touch) {
    return !(touch->flags & ACCESS_CANDIDATE) || touch->site->confirmed;
}

struct line {
    struct place place;
    uint64_t size;
    GArray *touches; /* in order of time */
    GArray *watches; /* likewise, with words counted from this line's start; NULL if it was never
                        watched */
    bool hit;        /* by a watchpoint */
    bool shared;     /* more than one thread touches it */
    double time;     /* its touches' weights */
    unsigned samples;
    enum warmth warmth;
    bool timed; /* its weights are CPU time */

    /* Only where there is nothing but hardware samples. */
    bool sizes_in_doubt; /* accesses of unknown size may or may not overlap */
    bool may_be_chance;  /* if its threads seem to keep to different bytes */
};

struct lines {
    GPtrArray *all;
    GHashTable *by_place;
    uint64_t line_size;
    GArray *unplaced; /* struct touch, without bytes: the samples whose address is unknown */
};

struct lines lines_collect(const struct profile *profile, struct namer *namer,
                           const struct threads *threads, struct sites *sites, uint64_t line_size);
void lines_clear(struct lines *lines);

/* Stands for the stretch of REGION_SIZE bytes that holds a line. */
static inline gpointer region_key(const struct line *line) {
    return GSIZE_TO_POINTER(
        hash_combine(hash_combine(0, line->place.space), line->place.offset / REGION_SIZE));
}
