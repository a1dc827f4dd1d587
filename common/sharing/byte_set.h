/* Sets of the bytes, and of the words, in a line of up to LONGEST_LINE bytes. */
#pragma once

#include "linesman/basics.h"

typedef unsigned __int128 byte_set;

static inline byte_set bytes_from(uint64_t offset, uint64_t size) {
    return (size >= LONGEST_LINE ? ~(byte_set)0 : ((byte_set)1 << size) - 1) << offset;
}

/* These two take a set that is not empty. */
static inline unsigned first_byte(byte_set bytes) {
    return (unsigned)((uint64_t)bytes ? __builtin_ctzll((uint64_t)bytes)
                                      : 64 + __builtin_ctzll((uint64_t)(bytes >> 64)));
}

static inline unsigned last_byte(byte_set bytes) {
    return (unsigned)(bytes >> 64 ? 127 - __builtin_clzll((uint64_t)(bytes >> 64))
                                  : 63 - __builtin_clzll((uint64_t)bytes));
}

static inline unsigned byte_span(byte_set bytes) {
    return last_byte(bytes) - first_byte(bytes) + 1;
}

static inline uint64_t hash_bytes(byte_set bytes) {
    return hash_combine((uint64_t)bytes, (uint64_t)(bytes >> 64) * 3);
}

static inline word_set words_in(byte_set bytes) {
    word_set words = 0;
    for (unsigned word = 0; bytes; word++, bytes >>= WORD_SIZE)
        words |= (word_set)(((uint8_t)bytes != 0) << word);
    return words;
}
