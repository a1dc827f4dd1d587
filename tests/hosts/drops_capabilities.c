// Every thread drops its capabilities. Then no thread has any, and setgid() fails with EPERM.
#include "capabilities.h"

static void *drop(void *unused) {
    burn_ms(BURN_MS);
    give_up(ALL_CAPABILITIES);
    return unused;
}

int main(void) {
    run_pair(drop);
    drop(NULL);
    CHECK(count_threads_with(ALL_CAPABILITIES) == 0);
    CHECK(setgid(getgid() + 1) == -1 && errno == EPERM);
    puts("ok");
    return 0;
}
