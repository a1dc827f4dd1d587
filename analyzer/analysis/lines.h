/* Sorts a profile's accesses by the cache line that they touch. */
#pragma once

#include "analyzer/model/profile.h"

/* Joins enum access_flags in a touch: it is made by a runtime's lock, semaphore or allocator. */
#define ACCESS_IN_LOCK_ROUTINE 0x80

/* An event's part in one line. */
struct touch {
    const struct event *event;
    /* Where the address and the object come from. For a clock sample whose instruction overwrote
     * its address, that is a breakpoint hit on the same instruction. */
    const struct event *source;
    uint64_t bytes; /* a bit for each byte of the line */
    float weight;   /* nanoseconds of CPU time; 0 unless it is a clock sample */
    uint8_t flags;
    bool accompanied; /* another thread was running on another CPU */
};

struct line {
    struct place place;
    GArray *touches;    /* in order of time */
    GPtrArray *watches; /* likewise; NULL if it was never watched */
    bool hit;           /* by a watchpoint */
    bool shared;        /* more than one thread touches it */
};

struct lines {
    GPtrArray *all;
    uint64_t accompanied_samples;
};

struct lines lines_collect(const struct profile *profile);

/* Bit n is set if any of bytes 8n to 8n+7 is. */
uint8_t words_in(uint64_t bytes);

static inline unsigned first_byte(uint64_t bytes) {
    return (unsigned)__builtin_ctzll(bytes);
}

/* The address in its own process of a touch's first byte. */
static inline uint64_t touch_address(const struct touch *touch) {
    uint64_t address = touch->source->address;
    uint64_t line =
        line_of(address) + (first_byte(touch->bytes) < address % LINE_SIZE ? LINE_SIZE : 0);
    return line + first_byte(touch->bytes);
}
