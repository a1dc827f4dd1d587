/* Small definitions that the agent and the analyzer both use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* For a variable that must be reached without the table of imports. */
#define HIDDEN __attribute__((visibility("hidden")))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)

#define LINE_SIZE UINT64_C(64)
/* The most that one hardware watchpoint covers. */
#define WORD_SIZE UINT64_C(8)
/* A pair of lines, which some processors fetch together. */
#define LONGEST_LINE UINT64_C(128)
#define MOST_WORDS (LONGEST_LINE / WORD_SIZE)

/* Bit n stands for bytes 8n to 8n+7 of a line. */
typedef uint16_t word_set;

#define rounddown(value, step) ((value) / (step) * (step))

/* The value must not be 0. */
static inline unsigned floor_log2(uint64_t value) {
    return 63U - (unsigned)__builtin_clzll(value);
}

#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* Spreads a key over 2^bits buckets. */
static inline uint64_t hash_bits(uint64_t key, unsigned bits) {
    return (key * HASH_MULTIPLIER) >> (64 - bits);
}

static inline uint64_t hash_combine(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0xff51afd7ed558ccd);
    return hash ^ (hash >> 32);
}

static inline uint64_t hash_text(uint64_t hash, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        hash = hash_combine(hash, (unsigned char)text[i]);
    return hash;
}

/* Nanoseconds, or 0 if the clock cannot be read. */
static inline uint64_t clock_read(clockid_t clock) {
    struct timespec time;
    if (clock_gettime(clock, &time) != 0)
        return 0;
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* Every time in a recording is on this clock, so that streams and processes can be merged. */
static inline uint64_t time_now(void) {
    return clock_read(CLOCK_MONOTONIC);
}
