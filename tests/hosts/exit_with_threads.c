// exit() may be called while other threads allocate, start threads and call exit() themselves.
#include "host.h"

static void *nothing(void *arg) {
    return arg;
}

static void *never_stop(void *arg) {
    for (;;) {
        burn_ms(1);
        join(start(nothing, arg));
    }
}

static void *leave_too(void *arg) {
    burn_ms(10);
    _exit((int)(long)arg);
}

int main(void) {
    for (int i = 0; i < 10; i++) {
        pid_t child = fork();
        if (child == 0) {
            start(never_stop, NULL);
            start(leave_too, (void *)4);
            burn_ms(10);
            exit(4);
        }
        CHECK(reap(child) == 4);
    }
    start(never_stop, NULL);
    burn_ms(BURN_MS);
    puts("leaving");
    return 5;
}
