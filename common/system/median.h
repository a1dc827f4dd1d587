#pragma once

#include "linesman/basics.h"

/* Sorts a few values in place, without allocating. 0 if there are none. */
static inline uint64_t median(uint64_t *values, size_t count) {
    for (size_t sorted = 1; sorted < count; sorted++) {
        uint64_t value = values[sorted];
        size_t place = sorted;
        for (; place > 0 && values[place - 1] > value; place--)
            values[place] = values[place - 1];
        values[place] = value;
    }
    return count ? values[(count - 1) / 2] + (values[count / 2] - values[(count - 1) / 2]) / 2 : 0;
}
