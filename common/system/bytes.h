/* Reads from bytes that may end at any point. */
#pragma once

#include "linesman/format.h"

#include <string.h>

/* Moves the first `size` bytes to `part`. Nothing changes if there are too few. */
static inline bool bytes_split(struct bytes *from, uint64_t size, struct bytes *part) {
    if (size > from->size)
        return false;
    *part = (struct bytes){from->data, size};
    if (size)
        *from = (struct bytes){(const char *)from->data + size, from->size - size};
    return true;
}

static inline bool bytes_take(struct bytes *from, void *to, size_t size) {
    struct bytes part;
    if (!bytes_split(from, size, &part))
        return false;
    if (size)
        memcpy(to, part.data, size);
    return true;
}

#define TAKE(from, variable) bytes_take(from, &(variable), sizeof(variable))

static inline bool bytes_skip(struct bytes *from, uint64_t size) {
    struct bytes part;
    return bytes_split(from, size, &part);
}

static inline uint64_t word_count(struct bytes bytes) {
    return bytes.size / sizeof(uint64_t);
}

/* 0 beyond the end. The bytes need not be aligned. */
static inline uint64_t word_at(struct bytes bytes, uint64_t index) {
    uint64_t word = 0;
    if (index < word_count(bytes))
        memcpy(&word, (const char *)bytes.data + index * sizeof word, sizeof word);
    return word;
}
