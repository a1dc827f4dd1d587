/* Heap blocks of one class count as the same size. The small classes are those of glibc's chunks,
 * so a request and the room that it gets have the same class. */
#pragma once

#include "linesman/basics.h"

#define SMALL_SIZE_CLASSES 16
#define SIZE_CLASSES 72

static inline unsigned size_class(uint64_t size) {
    uint64_t units = (size + 7) / 16;
    return LIKELY(units < SMALL_SIZE_CLASSES)
               ? (unsigned)units
               : SMALL_SIZE_CLASSES + floor_log2(units / SMALL_SIZE_CLASSES);
}
