// sanitized FAULT: two threads work, and then the program does nothing wrong, leaks or overflows.
#include "../hosts/host.h"

#ifdef OWN_OPTIONS
const char *__asan_default_options(void) {
    return "exitcode=42";
}
#endif

__attribute__((noinline)) static char *make_block(void) {
    return keep(malloc(40)); // NOLINT(clang-analyzer-unix.Malloc): the leak is on purpose
}

static void *leak(void *unused) {
    keep(make_block());
    return unused;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    run_pair(burner);
    if (strcmp(argv[1], "leak") == 0)
        join(start(leak, NULL));
    if (strcmp(argv[1], "overflow") == 0)
        *(volatile char *)(make_block() + 40) = 1;
    return 0;
}
