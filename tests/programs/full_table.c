// A threaded server uses up its descriptors, gives up root, and exits. It prints its pid.
#include "../hosts/host.h"

#include <sys/resource.h>

static void *wait_for_exit(void *unused) {
    for (;;)
        pause();
    return unused;
}

int main(void) {
    start(wait_for_exit, NULL);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 100}) == 0);
    while (dup(STDIN_FILENO) >= 0)
        continue;
    CHECK(setuid(65534) == 0);
    run_pair(burner);
    printf("%d\n", getpid());
    return 0;
}
