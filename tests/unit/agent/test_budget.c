#include "agent/process/budget.h"
#include "tests/unit/unit.h"

#define SAMPLE_COST (20 * MICROSECOND)

static struct budget budget_of(const struct settings *settings) {
    struct budget budget;
    budget_init(&budget, settings);
    budget.measured = true;
    budget.sample_cost = SAMPLE_COST;
    return budget;
}

/* Returns the share of that time which its samples and watchpoints take, if they take all they may.
 */
static double spend(struct budget *budget, uint64_t time, bool bursts) {
    uint64_t cost = 0;
    for (uint64_t end = budget->sampled_time + time; budget->sampled_time < end;) {
        budget_tick(budget, budget->sampled_time);
        if (bursts)
            budget_start_burst(budget, budget->sampled_time);
        budget_note_sample(budget, budget_period(budget));
        cost += SAMPLE_COST + (uint64_t)budget->credit;
        budget->credit = 0;
    }
    return (double)cost / (double)time;
}

TEST(the_long_run_stays_within_the_overhead) {
    for (uint64_t overhead = ONE_PERCENT / 5; overhead <= 10ULL * ONE_PERCENT;
         overhead += overhead / 3) {
        struct settings settings = {.overhead = overhead};
        struct budget budget = budget_of(&settings);
        spend(&budget, 200 * SECOND, true);
        double part = spend(&budget, 200 * SECOND, true) / (0.01 * (double)overhead / ONE_PERCENT);
        assert_true(part > 0.3 && part < 0.8);
    }
}

TEST(a_burst_returns_to_the_first_rate_and_ends) {
    struct settings settings = {.overhead = ONE_PERCENT};
    struct budget budget = budget_of(&settings);
    uint64_t first = budget_period(&budget);
    spend(&budget, 60 * SECOND, false);
    assert_int_equal(budget_period(&budget), 8 * first);
    budget_start_burst(&budget, SECOND);
    assert_int_equal(budget_period(&budget), first);
    budget_tick(&budget, 2 * SECOND);
    assert_int_equal(budget_period(&budget), 8 * first);
}

TEST(a_given_frequency_holds_throughout) {
    struct settings settings = {.overhead = ONE_PERCENT, .frequency = 4000};
    struct budget budget = budget_of(&settings);
    spend(&budget, 60 * SECOND, true);
    assert_int_equal(budget_period(&budget), SECOND / 4000);
}

RUN_TESTS(NULL, CASE(the_long_run_stays_within_the_overhead),
          CASE(a_burst_returns_to_the_first_rate_and_ends),
          CASE(a_given_frequency_holds_throughout))
