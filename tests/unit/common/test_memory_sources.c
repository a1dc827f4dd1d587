/* The events for each machine that tests/sysfs describes. */
#include "common/perf/memory_sources.h"
#include "common/settings/keys.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <stdio.h>

#define SAMPLE_START                                                                               \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |               \
     PERF_SAMPLE_CPU)

static struct planned_event companion(uint32_t type, uint64_t config) {
    return (struct planned_event){.attributes = {.type = type,
                                                 .size = sizeof(struct perf_event_attr),
                                                 .config = config,
                                                 .sample_type = SAMPLE_START,
                                                 .disabled = 1,
                                                 .exclude_kernel = 1,
                                                 .exclude_hv = 1,
                                                 .watermark = 1,
                                                 .wakeup_watermark = UINT32_MAX,
                                                 .use_clockid = 1,
                                                 .clockid = CLOCK_MONOTONIC},
                                  .role = ROLE_COMPANION,
                                  .leader = NO_LEADER};
}

static struct planned_event sampler(uint32_t type, uint64_t config, uint64_t frequency) {
    struct planned_event event = companion(type, config);
    event.role = ROLE_MEMORY;
    event.attributes.sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
    event.attributes.freq = 1;
    event.attributes.sample_freq = frequency;
    return event;
}

static struct planned_event pebs(uint32_t type, uint64_t config, uint64_t latency, int leader) {
    struct planned_event event = sampler(type, config, 1000);
    event.attributes.precise_ip = 2;
    event.attributes.config1 = latency;
    event.attributes.disabled = leader == NO_LEADER;
    event.leader = leader;
    return event;
}

static struct planned_event ibs(bool filtered, uint64_t latency) {
    struct planned_event event = sampler(11, 0, 3000);
    event.attributes.config1 = latency;
    event.attributes.config2 = filtered;
    event.attributes.exclude_kernel = event.attributes.exclude_hv = filtered;
    return event;
}

static char reason[EXPLANATION_SIZE];

static void check(const char *machine, enum source asked, uint64_t latency, enum source source,
                  size_t count, const struct planned_event *events) {
    char root[64];
    struct settings settings;
    struct plan plan = {0};
    snprintf(root, sizeof root, "tests/sysfs/%s", machine);
    settings_init(&settings);
    settings.source = asked;
    settings.ldlat = latency ? latency : settings.ldlat;
    assert_int_equal(memory_source_plan(&plan, root, &settings, reason), source);
    assert_int_equal(plan.count, count);
    for (size_t i = 0; i < count; i++) {
        assert_memory_equal(&plan.events[i].attributes, &events[i].attributes,
                            sizeof events->attributes);
        assert_int_equal(plan.events[i].role, events[i].role);
        assert_int_equal(plan.events[i].leader, events[i].leader);
    }
}

#define EVENTS(...)                                                                                \
    COUNT_OF(((struct planned_event[]){__VA_ARGS__})), (struct planned_event[]) {                  \
        __VA_ARGS__                                                                                \
    }

TEST(skylake_has_loads_and_stores_apart) {
    check("skylake-sp-smt", SOURCE_AUTO, 0, SOURCE_PEBS,
          EVENTS(pebs(4, 0x01cd, 30, NO_LEADER), pebs(4, 0x82d0, 0, NO_LEADER)));
    check("skylake-sp-nosmt", SOURCE_PEBS, 64, SOURCE_PEBS,
          EVENTS(pebs(4, 0x01cd, 64, NO_LEADER), pebs(4, 0x82d0, 0, NO_LEADER)));
}

TEST(sapphire_rapids_has_its_loads_led_by_the_auxiliary_event) {
    check("sapphire-rapids", SOURCE_AUTO, 0, SOURCE_PEBS,
          EVENTS(companion(4, 0x8203), pebs(4, 0x01cd, 30, 0), pebs(4, 0x02cd, 0, NO_LEADER)));
}

TEST(alder_lake_has_events_for_each_kind_of_core) {
    check("alder-lake", SOURCE_AUTO, 0, SOURCE_PEBS,
          EVENTS(companion(4, 0x8203), pebs(4, 0x01cd, 30, 0), pebs(4, 0x02cd, 0, NO_LEADER),
                 pebs(7, 0x05d0, 30, NO_LEADER), pebs(7, 0x06d0, 0, NO_LEADER)));
}

TEST(ibs_excludes_the_kernel_only_with_the_filter) {
    check("zen4", SOURCE_AUTO, 0, SOURCE_IBS, EVENTS(ibs(true, 0)));
    check("zen4-no-swfilt", SOURCE_IBS, 0, SOURCE_IBS, EVENTS(ibs(false, 0)));
}

TEST(ibs_gets_only_a_latency_that_it_takes) {
    check("zen5", SOURCE_AUTO, 0, SOURCE_IBS, EVENTS(ibs(true, 0)));
    check("zen5", SOURCE_AUTO, 256, SOURCE_IBS, EVENTS(ibs(true, 256)));
    check("zen4", SOURCE_AUTO, 256, SOURCE_IBS, EVENTS(ibs(true, 0)));
}

TEST(spe_has_a_period_and_filters_for_slow_accesses) {
    struct planned_event event = companion(8, 0x600010001);
    event.role = ROLE_SPE;
    event.attributes.config2 = 30;
    event.attributes.sample_period = 131072;
    event.attributes.sample_id_all = 1;
    check("neoverse", SOURCE_AUTO, 0, SOURCE_SPE, EVENTS(event));
    event.attributes.config2 = 2048;
    check("neoverse", SOURCE_SPE, 2048, SOURCE_SPE, EVENTS(event));
    check("zen4", SOURCE_SPE, 0, SOURCE_CLOCK, 0, NULL);
    assert_contains(reason, "does not offer Arm SPE");
}

TEST(the_clock_comes_with_a_reason) {
    check("no-such-machine", SOURCE_AUTO, 0, SOURCE_CLOCK, 0, NULL);
    assert_contains(reason, "has no PMU");
    check("zen4", SOURCE_PEBS, 0, SOURCE_CLOCK, 0, NULL);
    assert_contains(reason, "does not offer Intel PEBS");
    check("alder-lake", SOURCE_CLOCK, 0, SOURCE_CLOCK, 0, NULL);
    assert_contains(reason, "source is set to clock");
}

static const char *refusal_of_ibs(const char *kernel, int error) {
    memory_source_explain(SOURCE_IBS, &(struct perf_event_attr){0}, kernel, REFUSED_EVENT, error,
                          reason);
    return reason;
}

TEST(ibs_names_the_kernel_that_it_needs) {
    assert_contains(refusal_of_ibs("5.15.0-91-generic\n", EINVAL), "Linux 6.2, and this is 5.15.0");
    assert_contains(refusal_of_ibs("6.1.0-18-amd64\n", EACCES), "needs Linux 6.2");
    assert_contains(refusal_of_ibs("6.10.3\n", EACCES), "CAP_PERFMON");
    assert_contains(refusal_of_ibs("6.2.0\n", EINVAL), "Invalid argument");
    assert_contains(refusal_of_ibs("", EINVAL), "Invalid argument");
}

RUN_TESTS(NULL, CASE(spe_has_a_period_and_filters_for_slow_accesses),
          CASE(ibs_names_the_kernel_that_it_needs), CASE(skylake_has_loads_and_stores_apart),
          CASE(sapphire_rapids_has_its_loads_led_by_the_auxiliary_event),
          CASE(alder_lake_has_events_for_each_kind_of_core),
          CASE(ibs_excludes_the_kernel_only_with_the_filter),
          CASE(ibs_gets_only_a_latency_that_it_takes), CASE(the_clock_comes_with_a_reason))
