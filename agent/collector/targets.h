/* The lines that are worth watching, and the instructions that are worth a breakpoint because they
 * overwrite their own address. Each gets attention in proportion to the CPU time it takes. */
#pragma once

#include "common/perf/events.h"

#define TARGET_BITS 10
#define TARGET_USERS 8

struct target {
    uint64_t address, last_seen;
    uint64_t heat; /* sampled nanoseconds since its last round */
    enum breakpoint_kind kind;
    uint32_t rounds;
    bool written;
    uint8_t user_count;
    struct user {
        uint32_t time; /* in microseconds, and wrapping */
        uint16_t slot;
        uint8_t words;
    } users[TARGET_USERS]; /* the latest threads seen on it, latest first */
};

struct targets {
    struct target table[1 << TARGET_BITS];
};

struct sighting {
    enum breakpoint_kind kind;
    uint64_t address, time, heat;
    unsigned slot;
    bool write;
};

void targets_note(struct targets *targets, const struct sighting *sighting);

/* Several threads use it, and one writes. */
bool target_is_suspect(const struct target *target);

/* The target that most deserves a round, or NULL. With `urgent_only`, it must be one that is
 * costly or suspect and still little known. */
struct target *targets_choose(struct targets *targets, uint64_t now, bool urgent_only);

/* The words of a line that a thread has been seen on. */
uint8_t target_words_of(const struct target *target, unsigned slot);

/* The words of a line that a thread should watch in the next round, at most ARCH_WATCHPOINTS. */
uint8_t target_words(const struct target *target, unsigned slot);
