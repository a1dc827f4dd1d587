#include "agent/base/say.h"

#include "common/system/text.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct stat original_stderr;

void say_init(void) {
    fstat(STDERR_FILENO, &original_stderr);
}

/* A full pipe that nobody reads must not stop the host. */
static bool stderr_is_usable(void) {
    const struct timespec patience = {0, 100 * MILLISECOND};
    struct stat now;
    struct pollfd ready = {.fd = STDERR_FILENO, .events = POLLOUT};
    return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == original_stderr.st_dev &&
           now.st_ino == original_stderr.st_ino && ppoll(&ready, 1, &patience, NULL) == 1;
}

void say(const char *format, ...) {
    static char line[4096]; /* not on the stack, which may be a small one */
    char *text = stpcpy(line, "linesman: ");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof line - (size_t)(text - line) - 1, format, arguments);
    va_end(arguments);
    text_disarm(line);
    size_t length = strlen(line);
    line[length++] = '\n';
    if (stderr_is_usable() && write(STDERR_FILENO, line, length) < 0)
        original_stderr.st_ino = 0;
}
