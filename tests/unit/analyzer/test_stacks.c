#include "analyzer/views/export/stacks.h"
#include "tests/unit/unit.h"

/* One event of every origin in a recording, each with a bit of its own as its period. */
static uint64_t exported_weight(const char *glob) {
    static const char *const names[ORIGIN_END] = {
        [ORIGIN_CLOCK] = "task-clock",     [ORIGIN_WATCH] = "watchpoint",
        [ORIGIN_PROBE] = "breakpoint",     [ORIGIN_MEMORY] = "mem-loads",
        [ORIGIN_EVENT] = "branch-records", [ORIGIN_TOTALS] = "totals"};
    g_autoptr(Profile) profile = profile_new("recording");
    g_autoptr(Stacks) stacks = stacks_new(profile, NULL, glob, false);
    struct thread thread = {0};
    for (uint8_t origin = ORIGIN_END; origin-- > 0;) {
        struct event_details details = {.name = names[origin], .period = 1U << origin};
        stacks_add(stacks,
                   &(struct event){.thread = &thread, .details = &details, .origin = origin});
    }
    return stacks->weight;
}

static void only_the_clock_counts_unless_asked(void **state) {
    (void)state;
    assert_int_equal(exported_weight(NULL), 1U << ORIGIN_CLOCK);
    assert_int_equal(exported_weight("mem-*"), 1U << ORIGIN_MEMORY);
    assert_int_equal(exported_weight("*point"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_clock_counts_unless_asked)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
