// A file server in Samba's manner: it has a shared mapping, and takes on the client's identity for
// each request with the raw, per-thread system call.
#include "host.h"
#include <sys/syscall.h>

int main(void) {
    CHECK(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) !=
          MAP_FAILED);
    burn_ms(BURN_MS);
    uid_t me = geteuid();
    for (int i = 0; i < 20000; i++)
        CHECK(syscall(SYS_setresuid, -1, i % 2 || me ? me : 65534, -1) == 0);
    burn_ms(BURN_MS);
    puts("ok");
    return 0;
}
