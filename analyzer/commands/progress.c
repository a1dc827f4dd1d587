#include "analyzer/commands/progress.h"

#include <glib.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_DELAY (500 * G_TIME_SPAN_MILLISECOND)
#define INTERVAL (100 * G_TIME_SPAN_MILLISECOND)
#define EVENTS_FOR_EACH_LOOK 64

/* There is one terminal, so there is one of these. */
static struct progress {
    struct sink sink;
    bool active, holds_output;
    uint64_t count;
    gint64 due;
    int width; /* of what is on the screen */
} progress;

void progress_erase(void) {
    if (progress.width > 0)
        fprintf(stderr, "\r%*s\r", progress.width, "");
    progress.width = 0;
}

/* Output waits here, where it can be noticed in time. One event's is far less than this. */
static char buffer[MIB];

static void hold_output(void) {
    struct stat status;
    if (fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode))
        return;
    fflush(stdout);
    progress.holds_output = setvbuf(stdout, buffer, _IOFBF, sizeof buffer) == 0;
}

void progress_end(void) {
    progress_erase();
    if (progress.holds_output && fflush(stdout) == 0 && isatty(STDOUT_FILENO))
        setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
    progress.active = progress.holds_output = false;
}

static void draw(void) {
    gint64 now = g_get_monotonic_time();
    if (now < progress.due)
        return;
    progress.due = now + INTERVAL;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground <= 0 || foreground == getpgrp())
        progress.width = fprintf(stderr, "\rlinesman: read %lu samples", progress.count) - 1;
}

static void take(void *context, const struct event *event) {
    (void)context;
    progress.sink.take(progress.sink.context, event);
    if (progress.holds_output && __fpending(stdout))
        progress_end();
    if (progress.active && ++progress.count % EVENTS_FOR_EACH_LOOK == 0)
        draw();
}

struct sink progress_start(struct sink sink) {
    if (!isatty(STDERR_FILENO))
        return sink;
    progress = (struct progress){
        .sink = sink, .active = true, .due = g_get_monotonic_time() + FIRST_DELAY};
    hold_output();
    return (struct sink){take, NULL, sink.any_order};
}
