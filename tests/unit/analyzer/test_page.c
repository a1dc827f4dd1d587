#include "analyzer/views/page.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

static char *lay_out(const char *text) {
    char *output;
    size_t size;
    struct page page = {.stream = open_memstream(&output, &size), .width = PAGE_WIDTH};
    page_line(&page, 0, 2);
    page_write(&page, STYLE_BAD, "%s", text);
    fclose(page.stream);
    return output;
}

TEST(long_text_wraps_between_words) {
    g_autofree char *word = g_strnfill(95, 'a'), *text = g_strconcat(word, " bcde fg", NULL);
    g_autofree char *output = lay_out(text);
    assert_string_equal(output + 95, " bcde\n  fg");
}

TEST(a_word_longer_than_a_line_is_split_by_columns) {
    g_autoptr(GString) wide = g_string_new("");
    for (int i = 0; i < 51; i++)
        g_string_append(wide, "\u8a9e");
    g_autofree char *output = lay_out(wide->str);
    assert_string_equal(output + 50 * strlen("\u8a9e"), "\n  \u8a9e");
}

TEST(names_cannot_drive_the_terminal) {
    g_autofree char *output = lay_out("a\033[2J\r\n\xc2\x9b\xe2\x80\xa8\xff");
    assert_string_equal(output, "a?[2J????\ufffd");
}

RUN_TESTS(NULL, CASE(long_text_wraps_between_words),
          CASE(a_word_longer_than_a_line_is_split_by_columns),
          CASE(names_cannot_drive_the_terminal))
