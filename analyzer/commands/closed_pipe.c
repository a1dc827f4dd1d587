#include "analyzer/commands/closed_pipe.h"

#include <pthread.h>
#include <signal.h>

static void ignore_again(void) {
    signal(SIGPIPE, SIG_IGN);
}

void end_on_closed_pipe(void) {
    if (signal(SIGPIPE, SIG_DFL) == SIG_IGN)
        pthread_atfork(NULL, NULL, ignore_again);
}
