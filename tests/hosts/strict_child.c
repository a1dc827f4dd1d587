// A threaded program makes a child with a raw clone(), and the child enters seccomp's strict mode.
#include "host.h"

#include <linux/seccomp.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

int main(void) {
    run_pair(burner);
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        bool strict = prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0;
        if (strict && write(STDOUT_FILENO, "confined\n", 9) == 9)
            raise(SIGKILL);
        _exit(0);
    }
    reap(child);
    puts("ok");
    return 0;
}
