/* The analysis, on generated records of two threads and one line. */
#include "analyzer/findings/analyse.h"
#include "analyzer/model/store.h"
#include "analyzer/readers/agent/records.h"
#include "tests/unit/unit.h"

#define LINE 0x7000
#define TRAP (10 * MICROSECOND)
#define UPDATE (ACCESS_READ | ACCESS_WRITE)
#define HITS 12

struct party {
    uint64_t offset, size, flags, cpu;
    uint64_t hit_gap, first_hit; /* in each round */
    bool unsampled;              /* its time goes elsewhere */
};

struct scenario {
    struct party parties[2];
    uint8_t watched_words;
    uint64_t milliseconds;
    bool disturbed; /* every fourth round has slow traps */
};

static struct scenario adjacent_counters(void) {
    return (struct scenario){
        {{0, 8, UPDATE, 0, TRAP, 0, false}, {8, 8, UPDATE, 1, TRAP, TRAP / 3, false}},
        0x0f,
        500,
        false};
}

static void add_party(struct builder *builder, const struct scenario *scenario, uint64_t thread) {
    const struct party *party = &scenario->parties[thread - 1];
    uint64_t code = location_make(1, thread * 16), address = LINE + party->offset;
    struct sample_record access = {.cpu = party->cpu,
                                   .location = code,
                                   .flags = party->flags,
                                   .instruction = code,
                                   .address = address,
                                   .size = party->size};
    builder_add(builder, 0,
                &(struct record){RECORD_THREAD, .thread = {.id = thread, .tid = 100 + thread}});
    for (uint64_t tick = 0; tick < scenario->milliseconds; tick++) {
        struct record record = {RECORD_SAMPLE, .sample = access};
        record.sample.time = tick * MILLISECOND;
        record.sample.weight = MILLISECOND;
        record.sample.flags *= !party->unsampled;
        builder_add(builder, thread, &record);
        if (tick % 25 || !scenario->watched_words)
            continue;
        uint64_t start = record.sample.time + 100 * MICROSECOND;
        builder_add(builder, thread,
                    &(struct record){RECORD_WATCH, .watch = {start, 5 * MILLISECOND, tick + 1, LINE,
                                                             0, scenario->watched_words, HITS}});
        record.sample = access;
        record.sample.origin = ORIGIN_WATCH;
        record.sample.word = address & ~(WORD_SIZE - 1);
        uint64_t gap = party->hit_gap * (scenario->disturbed && tick % 100 == 0 ? 2 : 1);
        for (uint64_t hit = 0; hit < HITS && hit * gap < 5 * MILLISECOND; hit++) {
            record.sample.time = start + party->first_hit + hit * gap;
            builder_add(builder, thread, &record);
        }
    }
}

static struct {
    enum conclusion conclusion;
    const char *reason;
    double shares[SHARING_KINDS];
} outcome;

static void run(struct scenario scenario) {
    struct profile *profile = profile_new("generated");
    struct builder *builder = builder_new(profile, store_sink(profile), PROFILE_MEMORY_LIMIT);
    builder_add(
        builder, 0,
        &(struct record){RECORD_STATUS, .status = {.state = PROCESS_ENDED, .trap_time = TRAP}});
    builder_add(builder, 0,
                &(struct record){RECORD_MODULE, .module = {.id = 1, .path = {"app", 3}}});
    add_party(builder, &scenario, 1);
    add_party(builder, &scenario, 2);
    builder_finish(builder);
    store_finish(profile);
    struct report *report = analyse(profile, (struct options){.least_share = DEFAULT_LEAST_SHARE});
    memset(&outcome, 0, sizeof outcome);
    outcome.conclusion = report->conclusion;
    outcome.reason = report->reason;
    for (guint i = 0; i < report->findings->len; i++) {
        const struct finding *finding = report->findings->pdata[i];
        outcome.shares[finding->kind] += finding->cost.share;
    }
    report_free(report);
    profile_free(profile);
}

static void expect_percentages(unsigned false_sharing, unsigned true_sharing) {
    assert_int_equal(outcome.shares[SHARING_FALSE] * 100 + 0.4, false_sharing);
    assert_int_equal(outcome.shares[SHARING_TRUE] * 100 + 0.4, true_sharing);
}

TEST(different_bytes_are_false_sharing) {
    struct scenario scenario = adjacent_counters();
    run(scenario);
    expect_percentages(100, 0);
    scenario.parties[0].size = scenario.parties[1].size = scenario.parties[1].offset = 1;
    run(scenario);
    expect_percentages(100, 0);
}

TEST(a_disturbed_round_does_not_lower_the_share) {
    struct scenario scenario = adjacent_counters();
    scenario.disturbed = true;
    run(scenario);
    expect_percentages(100, 0);
}

TEST(the_same_bytes_are_true_sharing) {
    struct scenario scenario = adjacent_counters();
    scenario.parties[1].offset = 4;
    scenario.parties[1].size = 4;
    run(scenario);
    expect_percentages(0, 100);
    assert_int_equal(outcome.conclusion, CONCLUSION_CLEAN);
}

TEST(readers_share_nothing) {
    struct scenario scenario = adjacent_counters();
    scenario.parties[0].flags = scenario.parties[1].flags = ACCESS_READ;
    run(scenario);
    expect_percentages(0, 0);
}

TEST(a_writer_that_is_never_sampled_is_still_the_cause) {
    struct scenario scenario = adjacent_counters();
    scenario.parties[0].flags = ACCESS_READ;
    scenario.parties[1].flags = ACCESS_WRITE;
    scenario.parties[1].unsampled = true;
    run(scenario);
    expect_percentages(50, 0);
}

TEST(a_rare_writer_costs_next_to_nothing) {
    struct scenario scenario = adjacent_counters();
    scenario.parties[1].unsampled = true;
    scenario.parties[1].hit_gap = 200 * MICROSECOND;
    run(scenario);
    expect_percentages(0, 0);
}

TEST(taking_turns_is_not_sharing) {
    struct scenario scenario = adjacent_counters();
    scenario.parties[1].first_hit = HITS * TRAP;
    scenario.parties[1].unsampled = true; /* two threads that are both always there must overlap */
    run(scenario);
    expect_percentages(0, 0);
}

TEST(one_cpu_is_not_sharing) {
    struct scenario scenario = adjacent_counters();
    scenario.parties[1].cpu = 0;
    run(scenario);
    expect_percentages(0, 0);
    assert_string_equal(outcome.reason, "never-concurrent");
}

TEST(samples_alone_show_only_what_must_overlap) {
    struct scenario scenario = adjacent_counters();
    scenario.watched_words = 0;
    scenario.milliseconds = 480;
    run(scenario);
    expect_percentages(100, 0);
    scenario.parties[1].flags |= ACCESS_CANDIDATE;
    run(scenario);
    expect_percentages(0, 0);
    assert_string_equal(outcome.reason, "unconfirmed");
}

TEST(a_short_run_proves_nothing) {
    struct scenario scenario = adjacent_counters();
    scenario.parties[1].offset = 64;
    scenario.milliseconds = 20;
    run(scenario);
    assert_string_equal(outcome.reason, "too-few-samples");
}

RUN_TESTS(NULL, CASE(different_bytes_are_false_sharing), CASE(the_same_bytes_are_true_sharing),
          CASE(readers_share_nothing), CASE(a_writer_that_is_never_sampled_is_still_the_cause),
          CASE(a_rare_writer_costs_next_to_nothing), CASE(taking_turns_is_not_sharing),
          CASE(one_cpu_is_not_sharing), CASE(samples_alone_show_only_what_must_overlap),
          CASE(a_short_run_proves_nothing), CASE(a_disturbed_round_does_not_lower_the_share))
