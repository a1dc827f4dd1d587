#include "common/settings/ini_file.h"
#include "common/settings/keys.h"
#include "tests/unit/unit.h"

#include <stdio.h>

static struct settings settings;
static char fault[SETTINGS_MESSAGE_SIZE];

static void keep_fault(void *context, const char *message) {
    (void)context;
    snprintf(fault, sizeof fault, "%s", message);
}

static unsigned apply(const char *text) {
    settings_init(&settings);
    fault[0] = '\0';
    struct settings_request request = {.app = "server2", .alias = "link", .complain = keep_fault};
    return ini_apply(&request, "a.ini", text, strlen(text), &settings);
}

TEST(spelling_makes_no_difference) {
    static const char *const files[] = {
        "[default]\nfrequency = 500\noutput = /a b\n",
        "\xef\xbb\xbf[DEFAULT]\r\nFREQUENCY=500\r\nOutput = /a b",
        "  [ default ] ; all\n\tfrequency : \"500\" # Hz\n    output = '/a b' ; here\n",
        "frequency\u00a0=\u00a00.5 kHz\routput = \u201c/a b\u201d\r",
        "#\n\n[app: \"SERV*\" ]\nfrequency = 500 Hz\noutput=/a b\t\n[default]\nfrequency=9\n",
        "[app:server[0-9]]\nfrequency=500\n[app:x]\nfrequency=1\n[app:link]\noutput=/a b\n"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_int_equal(apply(files[i]), 0);
        assert_int_equal(settings.frequency, 500);
        assert_string_equal(settings.output, "/a b");
    }
}

TEST(comment_marks_stay_inside_values) {
    assert_int_equal(apply("output = /run#1;2\n"), 0);
    assert_string_equal(settings.output, "/run#1;2");
    assert_int_equal(apply("output = \"/run #1 ;2\" # why\n"), 0);
    assert_string_equal(settings.output, "/run #1 ;2");
}

TEST(quantities_take_units) {
    assert_int_equal(apply("delay = 1.5 min\nduration = 250ms\nmax-size = 2 GiB\n"), 0);
    assert_int_equal(settings.delay, 90 * SECOND);
    assert_int_equal(settings.duration, 250 * MILLISECOND);
    assert_int_equal(settings.max_size, 2048 * MIB);
}

TEST(faults_name_the_line_and_the_cause) {
    static const char *const faults[][2] = {
        {"\n\nfrequncy = 1\n",
         "a.ini:3: unknown key 'frequncy'; the nearest valid key is 'frequency'"},
        {"freq = 1\n", "nearest valid key is 'frequency'"},
        {"[app:other]\r\nquiet = maybe\r\n", "a.ini:2: bad value 'maybe' for 'quiet'"},
        {"frequency = 1.000\n", "bad value"},
        {"frequency = 1,000\n", "bad value"},
        {"frequency = -5\n", "bad value"},
        {"frequency = 99999999999999999999999\n", "bad value"},
        {"max_size = 100\n", "from 64K"},
        {"quiet\n", "a.ini:1: expected 'key = value'"},
        {"output = \"/a\n", "not closed"},
        {"[defaults]\n", "unknown section"},
        {"[app:/usr/bin/x]\n", "without its directory"},
        {"[default\n", "lacks its ']'"},
        {"quiet = yes\nquiet = no\n", "a.ini:2: 'quiet' already has another value on line 1"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        assert_int_equal(apply(faults[i][0]), 1);
        assert_contains(fault, faults[i][1]);
    }
}

TEST(a_faulty_line_loses_no_other) {
    assert_int_equal(apply("quiet = yes\nnonsense\nheap = off\n"), 1);
    assert_true(settings.quiet && !settings.heap);
}

TEST(long_lines_are_whole_or_refused) {
    char text[4096];
    snprintf(text, sizeof text, "#%03000d\noutput = /%0900d\n", 0, 0);
    assert_int_equal(apply(text), 0);
    assert_int_equal(strlen(settings.output), 901);
    snprintf(text, sizeof text, "output = /%03000d quiet = yes\n", 0);
    assert_int_equal(apply(text), 1);
    assert_true(!settings.quiet && !*settings.output);
}

TEST(printed_settings_read_back_the_same) {
    assert_int_equal(
        apply("output = '/a \"b\" #c'\ndelay = 0.0005\nmax_size = 1.5M\nsource = CLOCK\n"), 0);
    struct settings first = settings;
    char text[4096] = "", value[SETTING_TEXT_SIZE + 2];
    for (size_t i = 0; i < key_count(); i++) {
        key_format(key_at(i), &first, value, sizeof value);
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s = %s\n", key_name(key_at(i)),
                 value);
    }
    assert_int_equal(apply(text), 0);
    assert_memory_equal(&first, &settings, sizeof first);
}

RUN_TESTS(NULL, CASE(spelling_makes_no_difference), CASE(comment_marks_stay_inside_values),
          CASE(quantities_take_units), CASE(faults_name_the_line_and_the_cause),
          CASE(a_faulty_line_loses_no_other), CASE(long_lines_are_whole_or_refused),
          CASE(printed_settings_read_back_the_same))
