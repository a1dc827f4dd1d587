/* The groups of counters for each machine that tests/sysfs describes. */
#include "common/perf/counters.h"
#include "common/perf/topdown.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <stdio.h>

static struct plan plan;
static char explanation[EXPLANATION_SIZE];

static bool make_plan(const char *machine, unsigned zen, const char *events) {
    char root[64];
    snprintf(root, sizeof root, "tests/sysfs/%s", machine);
    plan = (struct plan){0};
    return counters_plan(&plan, root, zen, events, 512, explanation);
}

/* What all events must have in common, whatever they count. */
static void check_form(const struct planned_event *event, int leader) {
    bool is_clock = event->role == ROLE_CLOCK;
    struct perf_event_attr expected = is_clock ? event_with_registers(512) : event_basics();
    expected.type = event->attributes.type;
    expected.config = event->attributes.config;
    expected.disabled = leader == NO_LEADER;
    expected.exclude_kernel = strcmp(event->name, "cpu-migrations") != 0;
    if (is_clock) {
        expected.sample_type |= PERF_SAMPLE_READ;
        expected.read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        expected.context_switch = event->attributes.context_switch;
        assert_string_equal(event->unit, "ns");
    }
    assert_memory_equal(&event->attributes, &expected, sizeof expected);
    assert_int_equal(event->leader, leader);
    assert_int_equal(event->role, strcmp(event->name, "task-clock") ? ROLE_COUNTER : ROLE_CLOCK);
}

/* Each event is NAME=TYPE:CONFIG*SCALE, and "|" comes before a leader. */
static void check(const char *machine, unsigned zen, const char *events, const char *expected) {
    char text[2048] = "", *at = text;
    if (!make_plan(machine, zen, events))
        fail_msg("%s", explanation);
    for (int i = 0, leader = 0; i < (int)plan.count; i++) {
        const struct planned_event *event = &plan.events[i];
        leader = event->leader == NO_LEADER ? i : leader;
        check_form(event, leader == i ? NO_LEADER : leader);
        at += sprintf(at, "%s%s=%u:%llx%s", leader == i ? "|" : " ", event->name,
                      event->attributes.type, event->attributes.config,
                      event->attributes.context_switch ? "+switches" : "");
        if (event->scale != 1)
            at += sprintf(at, "*%g", event->scale);
    }
    assert_string_equal(text, expected);
}

static void check_refused(const char *machine, const char *events, const char *cause) {
    assert_false(make_plan(machine, 0, events));
    assert_contains(explanation, cause);
}

#define CLOCK "task-clock=1:1"
#define SHARES                                                                                     \
    " topdown-retiring=4:8000 topdown-bad-spec=4:8100 topdown-fe-bound=4:8200 "                    \
    "topdown-be-bound=4:8300"
#define ZEN                                                                                        \
    " de_no_dispatch_per_slot.no_ops_from_frontend=4:1000001a0 "                                   \
    "de_no_dispatch_per_slot.backend_stalls=4:100001ea0 de_src_op_disp.all=4:7aa ex_ret_ops=4:c1"

TEST(software_events_are_one_group_on_any_machine) {
    const char *const machines[] = {"no-such-machine", "alder-lake", "zen4"};
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        check(machines[i], 0, " Faults:u, TASK-CLOCK ,,page-faults cs,migrations, ",
              "|" CLOCK "+switches page-faults=1:2 context-switches=1:3 cpu-migrations=1:4");
}

TEST(events_are_typed_as_for_perf) {
    check("skylake-sp-nosmt", 0,
          "{cpu-cycles,cpu/cycles/u},r01C2,cpu/event=0xd1, umask=0x20/,llc-loads,"
          "cpu/name=stalls,event=0xa3,cmask=4/:u,cpu/topdown-total-slots/",
          "|" CLOCK " cycles=0:0 r01c2=4:1c2 cpu/event=0xd1,umask=0x20/=4:20d1 LLC-loads=3:2 "
          "stalls=4:40000a3 cpu/topdown-total-slots/=4:3c*4");
}

TEST(a_hybrid_processor_has_a_group_for_each_kind_of_core) {
    check("alder-lake", 0, "cycles,cs,rc0",
          "|" CLOCK "+switches cycles=0:400000000 context-switches=1:3 rc0=4:c0"
          "|" CLOCK " cycles=0:700000000 context-switches=1:3 rc0=7:c0");
    check("alder-lake", 0, "cpu_core/instructions/",
          "|" CLOCK " instructions=0:400000001|" CLOCK " =0:700000000");
}

TEST(topdown_before_ice_lake_has_scales) {
    check("skylake-sp-nosmt", 0, "topdown",
          "|" CLOCK " topdown-total-slots=4:3c*4 topdown-fetch-bubbles=4:19c "
          "topdown-recovery-bubbles=4:100010d*4 topdown-slots-retired=4:2c2 "
          "topdown-slots-issued=4:10e");
    check("skylake-sp-smt", 0, "TopDown",
          "|" CLOCK " topdown-total-slots=4:20003c*2 topdown-fetch-bubbles=4:19c "
          "topdown-recovery-bubbles=4:120010d*2 topdown-slots-retired=4:2c2 "
          "topdown-slots-issued=4:10e");
    counters_explain_refusal(&plan.events[1], EACCES, false, explanation);
    assert_contains(explanation, "with SMT on");
}

TEST(slots_lead_since_ice_lake) {
    check("sapphire-rapids", 0, "topdown", "|slots=4:400 " CLOCK SHARES);
    check("sapphire-rapids", 0, "cycles,topdown,slots,topdown",
          "|slots=4:400 " CLOCK " cycles=0:0" SHARES);
    check("sapphire-rapids", 0, "cycles", "|" CLOCK " cycles=0:0");
    check("alder-lake", 0, "topdown",
          "|slots=4:400 " CLOCK SHARES "|" CLOCK " topdown-retiring=7:c2 topdown-bad-spec=7:73 "
          "topdown-fe-bound=7:71 topdown-be-bound=7:74");
}

TEST(topdown_on_zen_takes_five_counters) {
    check("zen4", 4, "topdown", "|" CLOCK " dispatch-slots=4:76*6" ZEN);
    check("zen4-no-swfilt", 4, "topdown", "|" CLOCK " dispatch-slots=4:76*6" ZEN);
    check("zen5", 5, "topdown", "|" CLOCK " dispatch-slots=4:76*8" ZEN);
}

TEST(zen_is_told_by_family_and_model) {
#define CPU(vendor, family, model)                                                                 \
    "processor\t: 0\nvendor_id\t: " vendor "\ncpu family\t: " #family "\nmodel\t\t: " #model "\n"
    assert_int_equal(zen_generation(CPU("AuthenticAMD", 25, 17)), 4);
    assert_int_equal(zen_generation(CPU("AuthenticAMD", 25, 97)), 4);
    assert_int_equal(zen_generation(CPU("AuthenticAMD", 26, 68)), 5);
    assert_int_equal(zen_generation(CPU("AuthenticAMD", 25, 33)), 0);
    assert_int_equal(zen_generation(CPU("GenuineIntel", 25, 17)), 0);
    assert_int_equal(zen_generation(""), 0);
}

TEST(faults_are_explained) {
    check_refused("no-such-machine", "faults,cycles", "'cycles' needs a PMU");
    check_refused("no-such-machine", "topdown", "'topdown' needs a PMU");
    check_refused("no-such-machine", "page-fults", "the nearest is 'page-faults'");
    check_refused("zen4", "topdwn", "the nearest is 'topdown'");
    check_refused("zen4", "topdown", "needs AMD Zen 4 or 5");
    check_refused("zen4", "cycles:k", "the only modifier is :u");
    check_refused("zen4", "cpu/event=1", "lacks its closing '/'");
    check_refused("zen4", "cpu/umask=0x100/", "a value that does not fit");
    check_refused("alder-lake", "cpu/event=1/", "cpu_core or cpu_atom");
    check_refused("alder-lake", "r1,r2,r3,r4,r5,r6,r7,r8,r9,ra,rb", "at most 11 fit");
    assert_true(make_plan("alder-lake", 0, "r1,r2,r3,r4,r5,r6,r7,r8,r9,ra"));
    counters_explain_refusal(&plan.events[9], EINVAL, true, explanation);
    assert_contains(explanation, "no counter left for 'r9'");
}

TEST(a_failure_leaves_the_plain_clock) {
    plan = (struct plan){0};
    assert_false(counters_choose(&plan, "faults,nonsense", 512, explanation));
    assert_int_equal(plan.count, 1);
    assert_int_equal(plan.events[0].role, ROLE_CLOCK);
    assert_int_equal(plan.events[0].attributes.sample_type & PERF_SAMPLE_READ, 0);
}

RUN_TESTS(NULL, CASE(software_events_are_one_group_on_any_machine),
          CASE(events_are_typed_as_for_perf),
          CASE(a_hybrid_processor_has_a_group_for_each_kind_of_core),
          CASE(topdown_before_ice_lake_has_scales), CASE(slots_lead_since_ice_lake),
          CASE(topdown_on_zen_takes_five_counters), CASE(zen_is_told_by_family_and_model),
          CASE(faults_are_explained), CASE(a_failure_leaves_the_plain_clock))
