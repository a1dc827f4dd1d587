#include "analyzer/commands/progress.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void print_if_asked(void *asked, const struct event *event) {
    (void)event;
    if (*(bool *)asked)
        puts("a sample");
}

/* Like a command that prints samples, of which the first comes after the line has appeared. */
static void print_late(int terminal, int keyboard) {
    dup2(terminal, STDOUT_FILENO);
    dup2(terminal, STDERR_FILENO);
    setvbuf(stdout, NULL, _IOLBF, 0);
    bool asked = false;
    struct sink sink = progress_start((struct sink){print_if_asked, &asked, false});
    while (poll(&(struct pollfd){keyboard, POLLIN, 0}, 1, 1) == 0)
        sink.take(sink.context, &(struct event){0});
    asked = true;
    for (int i = 0; i < 2; i++)
        sink.take(sink.context, &(struct event){0});
    asked = false;
    g_usleep(G_USEC_PER_SEC / 5);
    for (int i = 0; i < 1000; i++)
        sink.take(sink.context, &(struct event){0});
    progress_end();
    _exit(0);
}

static void the_line_makes_way_for_output(void **state) {
    (void)state;
    int screen = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(screen >= 0 && unlockpt(screen) == 0);
    int terminal = open(ptsname(screen), O_RDWR | O_NOCTTY), keyboard[2];
    assert_int_equal(pipe(keyboard), 0);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        print_late(terminal, keyboard[0]);
    close(terminal);
    g_autoptr(GString) shown = g_string_new("");
    char part[256];
    for (ssize_t size; (size = read(screen, part, sizeof part)) > 0;) {
        g_string_append_len(shown, part, size);
        assert_int_equal(write(keyboard[1], "", 1), 1);
    }
    waitpid(child, NULL, 0);
    assert_true(g_regex_match_simple("^(\rlinesman: read \\d+ samples)+\r +\r(a sample\r\n){2}\\z",
                                     shown->str, 0, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_line_makes_way_for_output)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
