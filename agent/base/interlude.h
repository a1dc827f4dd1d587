/* Brackets slow work on a host thread, so that the host cannot tell that it happened. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct interlude {
    sigset_t mask, pending;
    int saved_errno, cancel_state;
    bool writes;
};

/* Blocks signals and cancellation, and saves errno. */
void interlude_begin(struct interlude *interlude);
/* For work that writes: the SIGPIPE or SIGXFSZ that it raises is discarded at the end. */
void interlude_begin_writing(struct interlude *interlude);
void interlude_end(const struct interlude *interlude);
