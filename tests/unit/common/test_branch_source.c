#include "common/perf/branch_source.h"
#include "tests/unit/unit.h"

static void check_event(const struct planned_event *event, uint32_t type, uint64_t config,
                        bool by_frequency) {
    const struct perf_event_attr *attributes = &event->attributes;
    assert_true(event->role == ROLE_BRANCHES && event->leader == NO_LEADER &&
                attributes->exclude_kernel);
    assert_int_equal(attributes->type, type);
    assert_int_equal(attributes->config, config);
    assert_int_equal(attributes->freq, by_frequency);
    assert_int_equal(attributes->branch_sample_type,
                     PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY);
    assert_true(attributes->sample_type & PERF_SAMPLE_BRANCH_STACK);
}

TEST(lbr_samples_cycles_on_each_kind_of_core) {
    struct plan plan = {0};
    assert_true(branch_source_plan(&plan, "tests/sysfs/alder-lake", RECORDER_LBR, 0));
    assert_true(branch_source_plan(&plan, "tests/sysfs/zen4", RECORDER_LBR, 0));
    assert_int_equal(plan.count, 3);
    check_event(&plan.events[0], 4, 0x3c, true);
    check_event(&plan.events[1], 7, 0x3c, true);
    check_event(&plan.events[2], 4, 0x76, true);
}

TEST(brs_samples_taken_branches_at_a_fixed_period) {
    struct plan plan = {0};
    assert_true(branch_source_plan(&plan, "tests/sysfs/zen4", RECORDER_BRS, 0));
    check_event(&plan.events[0], 4, 0xc4, false);
    assert_true(plan.events[0].attributes.sample_period > 16);
    assert_false(branch_source_plan(&plan, "tests/sysfs/no-such-machine", RECORDER_BRS, 0));
}

RUN_TESTS(NULL, CASE(lbr_samples_cycles_on_each_kind_of_core),
          CASE(brs_samples_taken_branches_at_a_fixed_period))
