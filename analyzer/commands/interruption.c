#include "analyzer/commands/interruption.h"

#include "linesman/basics.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* For a program to act on the signal, before it is killed. */
#define GRACE (2 * SECOND)
#define POLL_MICROSECONDS 10000

/* The signals stay blocked and are waited for, so there is no handler to race with. */
static sigset_t deferred, original_mask;
static sighandler_t original_on_child;

void interruption_defer(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    sigprocmask(SIG_BLOCK, NULL, &original_mask);
    sigemptyset(&deferred);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN &&
            !sigismember(&original_mask, endings[i]))
            sigaddset(&deferred, endings[i]);
    }
    sigset_t blocked = deferred;
    sigaddset(&blocked, SIGCHLD);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    /* With SIGCHLD ignored there would be no status to keep. */
    original_on_child = signal(SIGCHLD, SIG_DFL);
}

bool interruption_is_pending(void) {
    sigset_t pending;
    sigpending(&pending);
    sigandset(&pending, &pending, &deferred);
    return !sigisemptyset(&pending);
}

void interruption_allow(void) {
    signal(SIGCHLD, original_on_child);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

/* A group of its own lets one signal reach all that the command starts. */
static void prepare_child(gpointer unused) {
    (void)unused;
    setpgid(0, 0);
    interruption_allow();
}

static void end_group(pid_t leader, int number) {
    kill(-leader, number);
    kill(-leader, SIGCONT);
    for (uint64_t end = time_now() + GRACE; time_now() < end; g_usleep(POLL_MICROSECONDS)) {
        waitpid(leader, NULL, WNOHANG);
        if (kill(-leader, 0) != 0)
            break;
    }
    kill(-leader, SIGKILL);
    /* It may have left its group. */
    if (waitpid(leader, NULL, WNOHANG) == 0 && kill(leader, SIGKILL) == 0)
        waitpid(leader, NULL, 0);
}

bool run_unless_interrupted(char **command, char **environment, int *status, GError **error) {
    GPid child;
    if (interruption_is_pending() ||
        !g_spawn_async(NULL, command, environment,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_DO_NOT_REAP_CHILD,
                       prepare_child, NULL, &child, error))
        return false;
    sigset_t awaited = deferred;
    sigaddset(&awaited, SIGCHLD);
    while (waitpid(child, status, WNOHANG) == 0) {
        int number = sigwaitinfo(&awaited, NULL);
        if (number > 0 && number != SIGCHLD) {
            end_group(child, number);
            raise(number); /* to be pending again */
            return false;
        }
    }
    return true;
}
