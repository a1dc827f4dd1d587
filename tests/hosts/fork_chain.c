// Each of 600 generations has a thread, and forks the next.
#include "host.h"

static void *do_nothing(void *unused) {
    return unused;
}

int main(void) {
    burn_ms(BURN_MS);
    int ends[2];
    CHECK(pipe(ends) == 0);
    if (fork() == 0) {
        for (int generation = 0; generation < 600; generation++) {
            pthread_t thread;
            CHECK(pthread_create(&thread, NULL, do_nothing, NULL) == 0);
            CHECK(pthread_join(thread, NULL) == 0);
            if (fork() != 0)
                _exit(0);
        }
        _exit(write(ends[1], "", 1) != 1);
    }
    char byte;
    close(ends[1]);
    CHECK(read(ends[0], &byte, 1) == 1);
    puts("ok");
    return 0;
}
