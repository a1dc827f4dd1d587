// Under RLIMIT_NOFILE=12 the host must get every slot, and keep running once all are taken.
#include "host.h"
#include <sys/resource.h>

static int fill_table(void) {
    int opened = 0;
    while (open("/dev/null", O_RDONLY) >= 0)
        opened++;
    CHECK(errno == EMFILE);
    return opened;
}

int main(void) {
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    printf("inherited soft limit %lu\n", (unsigned long)limit.rlim_cur);
    limit.rlim_cur = limit.rlim_max = 12;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    pthread_t early = start(burner, NULL);
    burn_ms(20);
    printf("opened %d\n", fill_table());
    run_pair(burner);
    join(early);
    printf("slots that came free by themselves: %d\n", fill_table());
    return 0;
}
