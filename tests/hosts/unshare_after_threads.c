// Once its threads are joined, or with nothing but shared memory, a host is single-threaded.
#include "host.h"
#include <sched.h>
#include <sys/syscall.h>

static void check_alone(const char *when) {
    for (int tries = 0; tries < 100 && unshare(CLONE_THREAD) != 0; tries++)
        usleep(1000); /* a joined thread lingers for a moment */
    printf("%s: %d %ld\n", when, unshare(CLONE_THREAD), syscall(SYS_unshare, CLONE_THREAD));
}

int main(void) {
    CHECK(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) !=
          MAP_FAILED);
    check_alone("shared memory");
    run_pair(burner);
    check_alone("joined");
    run_pair(burner);
    return 0;
}
