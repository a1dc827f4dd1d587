#include "agent/watch/targets.h"
#include "tests/unit/unit.h"

#define LINE 0x10000

static struct target *note(struct targets *targets, unsigned slot, unsigned word) {
    return targets_note(targets, &(struct sighting){.kind = BREAK_ON_ACCESS,
                                                    .address = LINE + word * WORD_SIZE,
                                                    .heat = 1,
                                                    .slot = slot,
                                                    .write = true});
}

TEST(two_watchpoints_go_to_one_word_of_each_user) {
    static struct targets targets = {.line_size = LINE_SIZE, .watchpoints = 2};
    note(&targets, 1, 2);
    assert_false(targets_is_suspect(&targets, LINE + 3));
    assert_int_equal(target_words(note(&targets, 2, 7), 1), 1 << 2 | 1 << 7);
    assert_true(targets_is_suspect(&targets, LINE + 3));
}

TEST(two_watchpoints_search_a_whole_long_line) {
    static struct targets targets = {.line_size = LONGEST_LINE, .watchpoints = 2};
    struct target *target = note(&targets, 1, 5);
    word_set searched = 0;
    for (; target->rounds < MOST_WORDS / 2; target->rounds++) {
        assert_int_equal(__builtin_popcount(target_words(target, 2)), 2);
        searched |= target_words(target, 2);
    }
    assert_int_equal(searched, UINT16_MAX);
}

RUN_TESTS(NULL, CASE(two_watchpoints_go_to_one_word_of_each_user),
          CASE(two_watchpoints_search_a_whole_long_line))
