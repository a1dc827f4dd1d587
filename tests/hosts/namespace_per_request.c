// A server with a shared mapping asks for a namespace at each request, whether or not it may.
#include "host.h"

#include <sched.h>

int main(void) {
    CHECK(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) !=
          MAP_FAILED);
    burn_ms(BURN_MS);
    for (int i = 0; i < 5000; i++)
        CHECK(unshare(CLONE_NEWUTS) == 0 || errno == EPERM);
    burn_ms(BURN_MS);
    puts("ok");
    return 0;
}
