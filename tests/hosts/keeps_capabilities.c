// A single-threaded host with shared memory may change user and keep its capabilities, as setpriv
// does.
#include "host.h"
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

int main(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2];
    CHECK(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) !=
          MAP_FAILED);
    burn_ms(BURN_MS);
    CHECK(syscall(SYS_capget, &header, sets) == 0 && prctl(PR_SET_KEEPCAPS, 1) == 0);
    printf("setresuid %d\n", setresuid(65534, 65534, 65534));
    printf("capset %ld\n", syscall(SYS_capset, &header, sets));
    printf("setresgid %d\n", setresgid(65534, 65534, 65534));
    return 0;
}
