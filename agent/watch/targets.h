/* The lines that are worth watching, and the instructions that are worth a breakpoint because they
 * overwrite their own address. Each gets attention in proportion to the CPU time it takes. */
#pragma once

#include "common/perf/events.h"

#define TARGET_BITS 10
#define TARGET_USERS 8

struct target {
    uint64_t address, last_seen;
    uint64_t instruction; /* the latest that was sampled on the line */
    uint64_t heat;        /* sampled nanoseconds since its last round */
    enum breakpoint_kind kind;
    uint32_t rounds, path_rounds;
    bool written;
    bool elusive; /* an instruction whose lines are gone before they are watched */
    bool shared;  /* in memory that other processes may have too */
    uint8_t word_count, user_count, watchpoints;
    struct user {
        uint32_t time; /* in microseconds, and wrapping */
        uint16_t slot;
        word_set words;
    } users[TARGET_USERS]; /* the latest threads seen on it, latest first */
};

/* The slot of a user that stands for another process. */
#define OTHER_PROCESS UINT16_MAX

struct targets {
    uint64_t line_size;
    uint8_t watchpoints; /* that a thread can have at once */
    struct target table[1 << TARGET_BITS];
};

struct sighting {
    enum breakpoint_kind kind;
    uint64_t address, time, heat;
    unsigned slot;
    bool write, shared;
    uint64_t instruction;
};

/* Returns NULL if a hotter target has its place. */
struct target *targets_note(struct targets *targets, const struct sighting *sighting);

/* Marks an instruction as elusive. */
void targets_note_elusive(struct targets *targets, const struct target *line, uint64_t now);
bool targets_is_elusive(const struct targets *targets, uint64_t instruction);

/* Several threads use it and one writes, or it is in shared memory, where that cannot be seen. */
bool target_is_suspect(const struct target *target);
bool target_is_new_suspect(const struct target *target);

bool targets_is_suspect(const struct targets *targets, uint64_t address);

/* Whether its next round should look for the ways that lead to it. */
bool target_wants_paths(const struct target *target);
/* The target that most deserves a round, or NULL. With `urgent_only`, it must be one that is
 * costly or suspect and still little known. */
struct target *targets_choose(struct targets *targets, uint64_t now, uint64_t period,
                              bool urgent_only);

/* The words of a line that a thread has been seen on. */
word_set target_words_of(const struct target *target, unsigned slot);

/* The words of a line that a thread should watch in the next round, one for each watchpoint. */
word_set target_words(const struct target *target, unsigned slot);
