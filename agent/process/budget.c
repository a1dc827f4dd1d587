#include "agent/process/budget.h"

#include "common/perf/calibration.h"

/* These are for an overhead of 1%. The period is not round, to stay out of step with the host's
 * timers. */
#define FIRST_PERIOD (997 * MICROSECOND)
#define MOST_CREDIT (20 * MILLISECOND)
#define MOST_OVERLAP_CREDIT (30 * MILLISECOND)
#define MOST_BURST_CREDIT (10 * MILLISECOND)
#define CPU_TIME_PER_SAMPLE_COST 250
#define CPU_TIME_PER_CREDIT 500
#define CPU_TIME_PER_OVERLAP_CREDIT 2000
#define CPU_TIME_PER_BURST_CREDIT 2000

#define SHORTEST_PERIOD (199 * MICROSECOND)
/* The period doubles whenever the time so far would have given this many samples at the present
 * one. */
#define SAMPLES_TO_SLOW_DOWN 800
#define MOST_DOUBLINGS 4
#define BURST_LENGTH (150 * MILLISECOND)
#define ASSUMED_SAMPLE_COST (20 * MICROSECOND)
#define COLLECTOR_TIME_PER_SAMPLE (4 * MICROSECOND)
/* Short processes are spared the measurement. */
#define TIME_BEFORE_MEASURING (100 * MILLISECOND)

static int64_t scaled(const struct budget *budget, uint64_t time) {
    return (int64_t)(time * budget->settings->overhead / ONE_PERCENT);
}

static uint64_t cost_of_a_sample(const struct budget *budget) {
    return (budget->sample_cost ? budget->sample_cost : ASSUMED_SAMPLE_COST) +
           COLLECTOR_TIME_PER_SAMPLE;
}

void budget_init(struct budget *budget, const struct settings *settings) {
    *budget = (struct budget){.settings = settings};
    budget->credit = scaled(budget, MOST_CREDIT);
    budget->overlap_credit = scaled(budget, MOST_OVERLAP_CREDIT);
    budget->burst_credit = scaled(budget, MOST_BURST_CREDIT);
}

void budget_note_sample(struct budget *budget, uint64_t weight) {
    budget->sampled_time += weight;
    budget->credit = MIN(budget->credit + scaled(budget, weight / CPU_TIME_PER_CREDIT) *
                                              (budget_is_settled(budget) ? 1 : 2),
                         scaled(budget, MOST_CREDIT));
    budget->overlap_credit =
        MIN(budget->overlap_credit + scaled(budget, weight / CPU_TIME_PER_OVERLAP_CREDIT),
            scaled(budget, MOST_OVERLAP_CREDIT));
    budget->burst_credit =
        MIN(budget->burst_credit + scaled(budget, weight / CPU_TIME_PER_BURST_CREDIT),
            scaled(budget, MOST_BURST_CREDIT));
    if (budget->burst_end)
        budget->burst_credit -= (int64_t)cost_of_a_sample(budget);
}

void budget_tick(struct budget *budget, uint64_t now) {
    if (!budget->measured && budget->sampled_time >= TIME_BEFORE_MEASURING) {
        budget->measured = true;
        budget->sample_cost = clock_measure_cost();
    }
    if (now >= budget->burst_end || budget->burst_credit <= 0)
        budget->burst_end = 0;
}

uint64_t budget_earned(const struct budget *budget) {
    return (uint64_t)scaled(budget, budget->sampled_time / MICROSECOND) * MICROSECOND;
}

static uint64_t first_period(const struct budget *budget) {
    return MAX(FIRST_PERIOD * ONE_PERCENT / budget->settings->overhead, SHORTEST_PERIOD);
}

static uint64_t usual_period(const struct budget *budget) {
    uint64_t period = first_period(budget);
    for (int i = 0;
         i < MOST_DOUBLINGS && budget->sampled_time >= SAMPLES_TO_SLOW_DOWN * period &&
         scaled(budget, period / CPU_TIME_PER_SAMPLE_COST) < (int64_t)cost_of_a_sample(budget);
         i++)
        period *= 2;
    return period;
}

void budget_start_burst(struct budget *budget, uint64_t now) {
    if (usual_period(budget) > first_period(budget) &&
        budget->burst_credit > scaled(budget, MOST_BURST_CREDIT / 4))
        budget->burst_end = now + BURST_LENGTH;
}

uint64_t budget_period(const struct budget *budget) {
    if (budget->settings->frequency)
        return SECOND / budget->settings->frequency;
    return budget->burst_end ? first_period(budget) : usual_period(budget);
}

bool budget_is_settled(const struct budget *budget) {
    return !budget->burst_end &&
           budget->sampled_time >= 2 * SAMPLES_TO_SLOW_DOWN * first_period(budget);
}

double budget_credit_left(const struct budget *budget) {
    return (double)budget->credit / (double)MAX(scaled(budget, MOST_CREDIT), 1);
}

bool budget_is_spent(const struct budget *budget) {
    return budget->credit <= -scaled(budget, MOST_CREDIT / 2);
}

bool budget_allows_overlap_test(const struct budget *budget, bool urgent) {
    return budget->overlap_credit > (urgent ? -scaled(budget, MOST_OVERLAP_CREDIT) : 0);
}
