// Closing an inherited pipe must give its reader EOF: no private fd table may keep a copy open.
#include "host.h"
#include <poll.h>

static int writer(void) {
    char byte;
    close(STDOUT_FILENO);
    run_pair(burner);
    return (int)read(STDIN_FILENO, &byte, 1); /* stay alive until the parent has looked */
}

int main(int argc, char **argv) {
    if (argc > 1)
        return writer();
    int up[2], down[2];
    CHECK(pipe2(up, O_CLOEXEC) == 0 && pipe2(down, O_CLOEXEC) == 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(down[0], STDIN_FILENO);
        dup2(up[1], STDOUT_FILENO);
        execl("/proc/self/exe", argv[0], "writer", (char *)NULL);
        _exit(127);
    }
    close(up[1]);
    struct pollfd end = {.fd = up[0], .events = POLLIN};
    char byte;
    printf("EOF while the writer lives: %d\n",
           poll(&end, 1, 3000) == 1 && read(up[0], &byte, 1) == 0);
    CHECK(write(down[1], "x", 1) == 1);
    printf("writer status %d\n", reap(child));
    return 0;
}
