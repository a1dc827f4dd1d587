#include "analyzer/commands/interruption.h"

#include "linesman/basics.h"

#include <signal.h>
#include <sys/prctl.h>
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

static void prepare_child(gpointer unused) {
    (void)unused;
    interruption_allow();
}

/* Gives the signal to each child that is not yet among the `told`. */
static void tell_children(int number, GHashTable *told) {
    g_autofree char *path = g_strdup_printf("/proc/self/task/%d/children", getpid()), *list = NULL;
    g_file_get_contents(path, &list, NULL, NULL);
    pid_t child;
    for (char *at = list; at && (child = (pid_t)strtol(at, &at, 10)) > 0;) {
        if (!told || g_hash_table_add(told, GINT_TO_POINTER(child)))
            kill(child, number);
    }
}

/* The command stays in linesman's process group, so that it keeps the terminal. What it has started
 * comes to linesman as each parent ends. */
static void end_descendants(pid_t child, const siginfo_t *signal) {
    g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
    g_hash_table_add(told, GINT_TO_POINTER(child));
    /* What the terminal sends has reached them all. */
    int number = signal->si_code == SI_KERNEL ? 0 : signal->si_signo;
    kill(child, number);
    uint64_t start = time_now();
    for (pid_t ended;
         (ended = waitpid(-1, NULL, WNOHANG)) >= 0 && time_now() < start + 2 * GRACE;) {
        bool late = time_now() >= start + GRACE;
        tell_children(late ? SIGKILL : number, late ? NULL : told);
        if (!ended)
            g_usleep(POLL_MICROSECONDS);
    }
    /* Some kernels do not list the children. */
    if (waitpid(child, NULL, WNOHANG) == 0)
        kill(child, SIGKILL);
}

bool run_unless_interrupted(char **command, char **environment, int *status, GError **error) {
    GPid child;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (interruption_is_pending() ||
        !g_spawn_async(NULL, command, environment,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_DO_NOT_REAP_CHILD,
                       prepare_child, NULL, &child, error))
        return false;
    sigset_t awaited = deferred;
    sigaddset(&awaited, SIGCHLD);
    while (waitpid(child, status, WNOHANG) == 0) {
        siginfo_t signal;
        int number = sigwaitinfo(&awaited, &signal);
        if (number > 0 && number != SIGCHLD) {
            end_descendants(child, &signal);
            raise(number); /* to be pending again */
            return false;
        }
    }
    return true;
}
