/* Properties of the verdict, on a few seeds of each scenario. `make bench-simulator` tries more. */
#include "tests/simulator/coherence.h"
#include "tests/simulator/simulation.h"
#include "tests/unit/unit.h"

#include <math.h>

#define TRANSFER 100.0
#define SEEDS 3

static const unsigned machines[] = {2, 16, 64, 256};

static struct trial trial_of(const char *name, unsigned cpus, unsigned threads, unsigned seed) {
    return (struct trial){scenario_find(name), cpus, seed, .threads = threads};
}

/* Goes on after a failure, so that all of them are listed. Returns whether it is one. */
static bool fails(bool holds, struct trial trial, const struct result *result) {
    if (!holds)
        print_error("make bench-simulator SCENARIO=%s CPUS=%u SEED=%u THREADS=%u VERBOSE=1  # %s\n",
                    trial.scenario->name, trial.cpus, trial.seed, trial.threads,
                    result->verdict.reason);
    return !holds;
}

static double period_of_counters(unsigned threads, uint64_t spacing, enum operation operation) {
    struct program *program = program_new(threads);
    g_autofree struct runner *runners = g_new(struct runner, threads);
    for (unsigned i = 0; i < threads; i++) {
        loop_add_access(program_set_loop(program, i, LOOP_MAIN, 0, 10), operation, i * spacing, 1);
        runners[i] = (struct runner){i, LOOP_MAIN, 1};
    }
    struct coherence *coherence = coherence_new(program, TRANSFER);
    coherence_solve(coherence, runners, threads);
    double period = coherence->paces[0][LOOP_MAIN].period;
    coherence_free(coherence);
    program_free(program);
    return period;
}

TEST(only_written_lines_with_several_users_cost) {
    double alone = period_of_counters(1, 1, OPERATION_ATOMIC);
    assert_float_equal(period_of_counters(64, LINE_SIZE, OPERATION_ATOMIC), alone, 0.01);
    assert_true(period_of_counters(64, 1, OPERATION_LOAD) < alone);
    assert_true(period_of_counters(2, 1, OPERATION_ATOMIC) > alone + TRANSFER / 2);
}

TEST(a_crowded_line_serves_one_transfer_at_a_time) {
    assert_float_equal(period_of_counters(64, 1, OPERATION_ATOMIC), 64 * TRANSFER, 8 * TRANSFER);
}

TEST(a_seed_decides_everything) {
    struct trial trial = trial_of("sleepers", 4, 12, 1);
    struct result first = simulate(trial), again = simulate(trial);
    assert_true(first.cost == again.cost && first.overhead == again.overhead &&
                first.verdict.share == again.verdict.share);
    trial.seed++;
    assert_true(simulate(trial).overhead != first.overhead);
}

TEST(costly_bugs_are_found) {
    unsigned failures = 0, costly = 0;
    for (unsigned i = 0; i < scenario_count; i++) {
        for (size_t j = 0; scenarios[i].has_bug && j < COUNT_OF(machines); j++) {
            struct trial trial = {&scenarios[i], machines[j], .seed = 1};
            struct result result = simulate(trial);
            costly += result.costly;
            failures += fails((result.verdict.found || !result.costly) && !result.false_alarm,
                              trial, &result);
        }
    }
    assert_true(costly >= 20);
    assert_int_equal(failures, 0);
}

TEST(negatives_raise_no_alarm) {
    unsigned failures = 0;
    for (unsigned i = 0; i < scenario_count; i++) {
        for (size_t j = 0; !scenarios[i].has_bug && j < COUNT_OF(machines); j++) {
            struct trial trial = {&scenarios[i], machines[j], .seed = 1};
            struct result result = simulate(trial);
            failures += fails(!result.false_alarm, trial, &result);
        }
    }
    assert_int_equal(failures, 0);
}

TEST(a_clean_program_of_64_threads_is_clean) {
    unsigned failures = 0;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        for (size_t i = 0; i < COUNT_OF(machines); i++) {
            struct trial trial = trial_of("counters-padded", machines[i], 64, seed);
            struct result result = simulate(trial);
            failures += fails(result.verdict.answer == ANSWER_CLEAN, trial, &result);
        }
    }
    assert_int_equal(failures, 0);
}

TEST(one_cpu_finds_the_bug_that_more_would_have) {
    unsigned failures = 0;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        struct trial trial = trial_of("counters", 1, 4, seed);
        struct result result = simulate(trial);
        assert_true(fabs(result.cost) < 0.001 && result.costly);
        failures += fails(result.verdict.found && result.verdict.expected > 0, trial, &result);
    }
    assert_int_equal(failures, 0);
}

TEST(a_crowd_of_threads_gets_no_wrong_all_clear) {
    struct trial trial = trial_of("counters", 64, MOST_PROGRAM_THREADS, 1);
    struct result result = simulate(trial);
    assert_true(result.costly);
    assert_false(fails(result.verdict.answer != ANSWER_CLEAN, trial, &result));
}

RUN_TESTS(NULL, CASE(only_written_lines_with_several_users_cost),
          CASE(a_crowded_line_serves_one_transfer_at_a_time), CASE(a_seed_decides_everything),
          CASE(costly_bugs_are_found), CASE(negatives_raise_no_alarm),
          CASE(a_clean_program_of_64_threads_is_clean),
          CASE(one_cpu_finds_the_bug_that_more_would_have),
          CASE(a_crowd_of_threads_gets_no_wrong_all_clear))
