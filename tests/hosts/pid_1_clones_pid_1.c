// The first process of a container starts a sandboxed child in a new pid namespace, so that both
// have pid 1.
#include "host.h"
#include <sched.h>
#include <sys/syscall.h>

int main(int argc, char **argv) {
    if (argc > 1) {
        CHECK(getpid() == 1);
        pid_t child = syscall(SYS_clone, CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0);
        if (child == 0)
            exit(0);
        return reap(child);
    }
    burn_ms(BURN_MS);
    fflush(stdout);
    pid_t container = fork();
    if (container == 0) {
        execlp("unshare", "unshare", "-Urpf", "--mount-proc", argv[0], "inside", (char *)NULL);
        _exit(0);
    }
    printf("status %d\n", reap(container));
    return 0;
}
