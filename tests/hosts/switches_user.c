// Root may lend its id out and take it back, and may then give it up by the raw system call.
#include "host.h"
#include <sys/stat.h>
#include <sys/syscall.h>

int main(void) {
    umask(0377);
    printf("lent %d\n", seteuid(65534));
    run_pair(burner);
    printf("back %d\n", seteuid(getuid()));
    run_pair(burner);
    printf("dropped %ld\n", syscall(SYS_setresuid, 65534, 65534, 65534));
    printf("regained %d\n", setuid(0)); /* glibc aborts if any thread is still root */
    return 0;
}
