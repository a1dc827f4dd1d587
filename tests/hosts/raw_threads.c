// A thread made by clone() is sampled, and the process ends when its threads leave by the raw call.
#include "host.h"
#include <sched.h>
#include <sys/syscall.h>

static volatile int finished;

static int spin_and_leave(void *arg) {
    (void)arg;
    spin_ms(2 * BURN_MS);
    finished = 1;
    return 0;
}

int main(void) {
    int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM;
    CHECK(clone(spin_and_leave, map_guarded(16 * PAGE) + 16 * PAGE, flags, NULL) > 0);
    while (!finished)
        usleep(1000);
    dprintf(STDOUT_FILENO, "finished\n");
    usleep(50000); /* so that this thread is the last */
    syscall(SYS_exit, 3);
}
