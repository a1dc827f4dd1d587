/* Spends the `overhead` setting. Four tenths of it go to clock samples and two to watchpoints.
 * The rest is for the collector's ticks, overlap tests and bursts. A process's first seconds get
 * more. */
#pragma once

#include "common/settings/settings.h"

struct budget {
    const struct settings *settings;
    uint64_t sampled_time;
    uint64_t sample_cost; /* nanoseconds that a clock sample takes from its thread; 0 if unknown */
    bool measured;
    int64_t credit;         /* nanoseconds that watchpoints may still take */
    int64_t overlap_credit; /* and overlap tests, which only a likely bug gets */
    int64_t burst_credit;   /* and bursts */
    uint64_t burst_end;     /* 0 outside a burst */
};

void budget_init(struct budget *budget, const struct settings *settings);

/* Sampled CPU time earns credit. */
void budget_note_sample(struct budget *budget, uint64_t weight);
/* Call it from the collector, which it may keep for half a millisecond, once. */
void budget_tick(struct budget *budget, uint64_t now);

/* The sampled CPU time that would earn as much at an overhead of 1%. */
uint64_t budget_earned(const struct budget *budget);

/* Samples at the first rate for a moment, if there is credit for that. */
void budget_start_burst(struct budget *budget, uint64_t now);

/* The clock's period: short at first, so that short runs give enough, and longer as time adds up.
 */
uint64_t budget_period(const struct budget *budget);
/* Whether the start is over, and nothing new has turned up. */
bool budget_is_settled(const struct budget *budget);

/* Of the watchpoints' credit, as a part of the most that it can be. */
double budget_credit_left(const struct budget *budget);
/* Rounds on a suspect line may go half as far into debt, so that clearing others cannot starve
 * them. */
bool budget_is_spent(const struct budget *budget);
/* One that is urgent may go as far into debt as the credit goes up. */
bool budget_allows_overlap_test(const struct budget *budget, bool urgent);
