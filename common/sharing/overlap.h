/* Tells threads that use a line at once from threads that take turns, by the order of their hits.
 *
 * A thread that is held in a trap, or preempted between two hits, cannot hand its turn to another.
 * So another thread's hit at such a time proves that nothing keeps the two apart:
 *
 *     two CPUs    A  A  A  A          one CPU    A A A . . . . . A A
 *                  B  B  B  B                          B B B B B
 *
 * The agent uses this to decide what to watch next, and the analyzer for the verdict. */
#pragma once

#include "common/sharing/byte_set.h"
#include "common/sharing/thresholds.h"

enum overlap {
    OVERLAP_NONE,
    OVERLAP_SIMULTANEOUS, /* within one trap of another CPU's hit */
    OVERLAP_PREEMPTED,    /* another thread hit while this one waited for a CPU, between two hits */
    /* Another thread came in between two hits that are far apart, on another CPU or the same. That
     * shows the line changing hands, which threads that take short turns also make it do. */
    OVERLAP_ALTERNATING,
    OVERLAP_ALTERNATING_ON_ONE_CPU,
    OVERLAP_AFTER_TURN, /* for overlap_find()'s own use: it spun while another hit */
    OVERLAP_KINDS,
};

struct overlap_thread {
    double trap_time;
    uint32_t stride;     /* the accesses that a hit stands for in an overlap test, or else 0 */
    uint32_t pinned_cpu; /* 1 more than the CPU that the program confined it to, or 0 */
    bool ready;          /* to run, when the test began */

    /* For overlap_find()'s own use, and 0 at first. */
    unsigned gaps;
    const struct overlap_hit *latest_hit;
    double gap_sum;
};

struct overlap_hit {
    uint64_t time;
    uint64_t ran;    /* its thread's CPU time since the watchpoint was armed */
    byte_set bytes;  /* 0 for a breakpoint's hit */
    uint32_t thread; /* an index */
    uint16_t cpu;
    bool write;
    bool waited;     /* its thread has blocked or yielded since then */
    uint8_t overlap; /* enum overlap: the result, which is about this hit and the one before it */
    /* Likewise: the two could share falsely. Two readers at once prove nothing of a third thread.
     */
    bool apart;
};

/* The hits of one round must be in order of time. */
void overlap_find(struct overlap_hit *hits, size_t count, struct overlap_thread *threads);

static inline bool are_pinned_together(uint32_t pinned_cpu, uint32_t other) {
    return pinned_cpu && pinned_cpu == other;
}

/* Whether that many alternations among a round's hits show a line that changes hands all the time.
 */
static inline bool overlap_alternates(unsigned alternations, unsigned hits) {
    return alternations >= LEAST_ALTERNATIONS && alternations * MOST_HITS_IN_A_ROW >= hits;
}
