/* The lines and the instructions that take time, and what rounds have found out about each. Both
 * tables are bounded: a newcomer replaces the least sampled of a few. */
#pragma once

#include "common/sharing/warmth.h"

#define TARGET_BITS 10
#define SITE_BITS 8
#define REGION_BITS 10
#define TARGET_USERS 8
#define REGION_USERS 3

/* The slot of a user that stands for the threads of another process. */
#define OTHER_PROCESS UINT16_MAX

/* What the two tables' entries begin with. */
struct entry {
    uint64_t address, last_seen;
    uint64_t time;       /* sampled in all */
    uint64_t kept_until; /* so that a flood of cold lines does not end its rounds half-way */
};

struct user {
    uint64_t instruction; /* of its latest hit, or 0 */
    uint64_t resume;      /* where it went on from there, if its hits came fast; or 0 */
    uint32_t gap;         /* between its hits on that word, less the trap */
    uint32_t last_seen;   /* in microseconds, and wrapping */
    uint16_t slot;
    word_set words, written_words;
    uint8_t word; /* the one that it was last sampled on, or hit most */
};

#define SEARCH_HALVES 2

/* See search.h. */
struct search {
    uint64_t roles[SEARCH_HALVES]; /* that have been watched on each of the two groups */
    /* Likewise the threads, as bits by slot_bit(). They are kept for a second search, which watches
     * each on the group that it has missed. */
    uint64_t threads[SEARCH_HALVES];
    bool announced[SEARCH_HALVES]; /* to the other processes */
    uint8_t group, tries;
};

/* A cache line. */
struct target {
    struct entry entry;
    uint64_t unwatched_time; /* sampled since its last round */
    uint64_t instruction;    /* the latest that was sampled on it */
    uint32_t samples, rounds;
    bool written;
    bool shared;    /* in memory that other processes may have too */
    bool follow_up; /* its last round left a question open */
    bool in_round;
    bool hit; /* in some round, which shows that the line was still in use */

    struct search search;
    uint32_t searches; /* that were completed */
    uint32_t measures, path_rounds;
    uint32_t disjoint_rounds; /* in which two threads kept to different bytes, and one wrote */
    struct user pair[2];      /* of the last such round */
    bool short_of_cpus;       /* either of them */
    bool alternates;          /* their hits were far apart, and in turn */
    uint32_t tests, overlaps;

    uint8_t user_count;
    struct user users[TARGET_USERS]; /* the latest first */
};

/* An instruction that accesses memory. */
struct site {
    struct entry entry;
    struct site_lines {
        uint64_t time, unwatched_time;
        uint32_t rounds, judged;
    } lines[WARMTH_KINDS];
    uint64_t slots_seen; /* the threads that were sampled at it, by slot_bit() */
    uint32_t tests, overlaps;
    bool testing; /* one of its lines has an overlap test now */

    /* For execute breakpoints. */
    uint64_t unresolved_time; /* sampled since its last round, without a line to watch */
    uint32_t rounds;
    uint16_t slot;    /* the thread that was last sampled at it */
    bool short_lived; /* its lines are left before they are watched */
    bool streams;     /* it never stays at one address */
};

/* The threads that were last sampled in a stretch of REGION_SIZE bytes. */
struct region {
    uint64_t number;
    uint16_t count, slots[REGION_USERS];
};

struct targets {
    uint64_t line_size;
    uint64_t now, horizon; /* what was not seen for that long gives way first */
    struct target lines[1 << TARGET_BITS];
    struct site sites[1 << SITE_BITS];
    struct region regions[1 << REGION_BITS];
};

/* One access, from a sample or a hit. */
struct seen_access {
    uint64_t address, instruction; /* either may be 0 */
    uint64_t time;
    uint64_t weight; /* the CPU time that it stands for; 0 for a hit */
    unsigned slot;
    bool write, shared;
};

/* These add the entry if it is new. */
struct target *targets_note(struct targets *targets, const struct seen_access *access);
struct site *targets_note_site(struct targets *targets, uint64_t instruction, uint64_t time);

/* These return NULL if there is none. */
struct target *targets_find(struct targets *targets, uint64_t address);
struct site *targets_find_site(struct targets *targets, uint64_t instruction);
/* Whether a thread was lately sampled near an address. */
bool targets_is_near(const struct targets *targets, uint64_t address, unsigned slot);
struct user *target_user(struct target *target, unsigned slot);

/* Several threads use it, and one writes. */
static inline bool target_is_suspect(const struct target *target) {
    return target->user_count > 1 && target->written;
}

static inline enum warmth target_warmth(const struct target *target) {
    return warmth_of(target->samples, target->user_count > 1);
}
