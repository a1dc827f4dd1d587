// server ENDING MILLISECONDS [UID]: two threads falsely share a line that holds a secret, and keep
// it in registers and on their stacks. After that time it ends in that way.
#include "../hosts/host.h"

#include <stdalign.h>

#define SECRET 0x5ec2e75ec2e75ec2
static alignas(64) long requests[2];

static void *serve(void *id) {
    for (volatile long on_stack[8] = {SECRET, SECRET, SECRET, SECRET};;) {
        long in_register = on_stack[0];
        __atomic_exchange_n(&requests[(long)id], in_register, __ATOMIC_SEQ_CST);
    }
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(argc > 2 && (argc == 3 || setuid((uid_t)strtoul(argv[3], NULL, 10)) == 0));
    start(serve, (void *)0);
    start(serve, (void *)1);
    usleep((useconds_t)strtoul(argv[2], NULL, 10) * 1000);
    if (strcmp(argv[1], "wait") == 0)
        return getchar() != EOF;
    if (strcmp(argv[1], "kill") == 0)
        raise(SIGKILL);
    if (strcmp(argv[1], "crash") == 0)
        *(volatile char *)map_pages(PAGE, PROT_NONE) = 1;
    if (strcmp(argv[1], "exec") == 0)
        execl("/bin/true", "true", (char *)NULL);
    if (strcmp(argv[1], "_exit") == 0)
        _exit(0);
    return 0;
}
