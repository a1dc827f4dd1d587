/* Where a function signs its return address, its unwind table has a mark. libunwind before 1.7
 * gives up at one, and then guesses. The marks move no register, so they are hidden from it. */
#pragma once

#include "linesman/basics.h"

#define MOST_SIGN_MARKS 64

struct sign_marks {
    unsigned count;
    uint64_t addresses[MOST_SIGN_MARKS];
};

struct table_reader {
    bool (*read)(void *context, uint64_t address, uint8_t *byte);
    void *context;
};

/* Searches the call frame instructions from `start` to `end`. Fails if some are not understood. */
bool sign_marks_find(struct sign_marks *marks, struct table_reader reader, uint64_t start,
                     uint64_t end);

/* The word from `address`, with any marks in it turned into instructions that do nothing. */
uint64_t sign_marks_hide(const struct sign_marks *marks, uint64_t address, uint64_t word);
