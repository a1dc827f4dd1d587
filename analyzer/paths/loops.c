#include "analyzer/paths/loops.h"

static bool same_branch(const struct branch *a, const struct branch *b) {
    return a->from_ip == b->from_ip && a->to_ip == b->to_ip;
}

/* How many of the branches after the first `period` repeat the one that far before them. */
static unsigned repeats(const struct branch *branches, unsigned count, unsigned period) {
    unsigned length = 0;
    while (period + length < count && same_branch(&branches[length], &branches[period + length]))
        length++;
    return length;
}

static void time_rounds(const struct branch *branches, unsigned period,
                        struct folded_branch *first) {
    for (unsigned round = 0; round < first->iterations; round++) {
        uint64_t cycles = 0;
        bool timed = true;
        for (const struct branch *branch = branches + round * period;
             branch < branches + (round + 1) * period; branch++) {
            cycles += branch->flags.cycles;
            timed &= branch->flags.cycles != 0;
        }
        first->cycles += timed ? cycles : 0;
        first->timed_iterations += timed;
    }
}

unsigned loops_fold(const struct event_details *sample,
                    struct folded_branch folded[MOST_BRANCHES]) {
    struct branch branches[MOST_BRANCHES];
    const struct branch *originals[MOST_BRANCHES];
    unsigned count = 0, kept = 0;
    for (const struct branch *branch = sample->branches;
         branch < sample->branches + sample->branch_count; branch++) {
        originals[count] = branch;
        branches[count] = *branch;
        count +=
            branch->flags.speculation != BRANCH_ON_WRONG_PATH && (branch->from_ip || branch->to_ip);
    }
    for (unsigned at = 0; at < count;) {
        unsigned left = count - at, period = 1, length = 0;
        while (2 * period <= left && (length = repeats(branches + at, left, period)) < period)
            period++;
        bool loops = 2 * period <= left;
        for (unsigned i = 0; i < (loops ? period : 1); i++)
            folded[kept + i] = (struct folded_branch){originals[at + i], 0, 0, 0};
        if (loops) {
            folded[kept].iterations = 1 + length / period;
            time_rounds(branches + at, period, &folded[kept]);
        }
        /* Part of a round at the very end is only where the records run out. */
        at += !loops ? 1 : period + length == left ? left : folded[kept].iterations * period;
        kept += loops ? period : 1;
    }
    return kept;
}
