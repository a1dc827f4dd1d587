/* The choice of lines, threads and words. */
#include "agent/plan/planner.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

#define LINE 0x10000
#define READING 0x100
#define WRITING 0x200

static struct settings settings = {.overhead = ONE_PERCENT};
static struct budget budget;
static struct planner *planner;
static struct round next;
static uint64_t now;

static void start(uint64_t line_size, unsigned watchpoints) {
    free(planner);
    planner = calloc(1, sizeof *planner);
    budget_init(&budget, &settings);
    planner_init(planner, &budget, line_size);
    planner->watchpoints = watchpoints;
    planner->trap_time = 5 * MICROSECOND;
    now = SECOND;
}

/* The thread is sampled in `code`, and at an access unless the address is 0. */
static void sample(unsigned slot, uint64_t code, uint64_t address) {
    activity_set_thread(&planner->activity, slot, slot + 1, now);
    activity_note_sample(&planner->activity, slot, now, MILLISECOND, code, 64);
    if (address)
        planner_note_access(planner, &(struct seen_access){.address = address,
                                                           .instruction = code,
                                                           .time = now,
                                                           .weight = MILLISECOND,
                                                           .slot = slot,
                                                           .write = code == WRITING});
}

static void plan(void) {
    planner_tick(planner, now += MILLISECOND);
    assert_true(planner_next(planner, &next));
}

/* Every thread runs, and only the line's user hits. */
static void finish_quietly(void) {
    next.start_time = now;
    round_note_hit(&next, next.watchers, &(struct hit){.watched = LINE, .time = now});
    for (unsigned i = 0; i < next.watcher_count; i++)
        next.watchers[i].ran = MILLISECOND;
    planner_finish(planner, &next);
}

static word_set words_of(unsigned slot) {
    for (unsigned i = 0; i < next.watcher_count; i++) {
        if (next.watchers[i].slot == slot)
            return watcher_words(&next, &next.watchers[i]);
    }
    return 0;
}

TEST(a_thread_in_other_code_is_watched_among_any_number_of_readers) {
    for (unsigned readers = 1; readers <= 1024; readers *= 4) {
        start(LINE_SIZE, MOST_WATCHPOINTS);
        word_set searched = 0;
        for (int i = 0; i < 2; i++) {
            for (unsigned slot = 0; slot <= readers; slot++)
                sample(slot, slot < readers ? READING : WRITING, slot < readers ? LINE : 0);
            plan();
            searched |= words_of(readers);
            finish_quietly();
        }
        assert_int_equal(searched, UINT8_MAX);
    }
}

TEST(a_crowd_of_readers_does_not_push_out_the_writer) {
    start(LINE_SIZE, MOST_WATCHPOINTS);
    sample(0, WRITING, LINE + 40);
    for (unsigned slot = 1; slot < 100; slot++, now += MICROSECOND)
        sample(slot, READING, LINE);
    plan();
    assert_int_equal(next.kind, ROUND_MEASURE);
    assert_int_equal(words_of(0), 1 << 0 | 1 << 5);
}

TEST(two_watchpoints_go_to_one_word_of_each_user) {
    start(LINE_SIZE, 2);
    sample(1, WRITING, LINE + 2 * WORD_SIZE);
    sample(2, WRITING, LINE + 7 * WORD_SIZE);
    plan();
    assert_int_equal(words_of(1), 1 << 2 | 1 << 7);
    assert_int_equal(words_of(2), 1 << 2 | 1 << 7);
}

TEST(two_watchpoints_search_a_whole_long_line) {
    start(LONGEST_LINE, 2);
    sample(1, WRITING, LINE + 5 * WORD_SIZE);
    sample(2, READING, 0);
    word_set searched = 0;
    for (unsigned i = 0; i < MOST_WORDS / 2; i++) {
        plan();
        assert_int_equal(__builtin_popcount(words_of(2)), 2);
        searched |= words_of(2);
        finish_quietly();
    }
    assert_int_equal(searched, UINT16_MAX);
}

TEST(a_costly_line_outlasts_a_flood_of_cold_ones) {
    start(LINE_SIZE, MOST_WATCHPOINTS);
    for (int i = 0; i < 3; i++)
        sample(1, WRITING, LINE);
    for (uint64_t line = 1; line < 100000; line++)
        sample(2, READING, LINE + line * LINE_SIZE);
    assert_int_equal(targets_find(&planner->targets, LINE)->samples, 3);
}

TEST(rounds_run_side_by_side_on_different_threads) {
    start(LINE_SIZE, MOST_WATCHPOINTS);
    for (unsigned slot = 0; slot < 64; slot++)
        sample(slot, WRITING, LINE + slot * 4 * KIB);
    planner_tick(planner, now);
    uint64_t busy = 0;
    for (int i = 0; i < MOST_ROUNDS; i++) {
        assert_true(planner_next(planner, &next));
        for (unsigned j = 0; j < next.watcher_count; j++) {
            assert_false(busy >> next.watchers[j].slot & 1);
            busy |= UINT64_C(1) << next.watchers[j].slot;
        }
    }
}

RUN_TESTS(NULL, CASE(a_thread_in_other_code_is_watched_among_any_number_of_readers),
          CASE(a_crowd_of_readers_does_not_push_out_the_writer),
          CASE(two_watchpoints_go_to_one_word_of_each_user),
          CASE(two_watchpoints_search_a_whole_long_line),
          CASE(a_costly_line_outlasts_a_flood_of_cold_ones),
          CASE(rounds_run_side_by_side_on_different_threads))
