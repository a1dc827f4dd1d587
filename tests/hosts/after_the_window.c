// settings: duration=200ms

// Once the sampled window is over, a large heap takes no more memory than without the agent.
#include "host.h"

#define HEAP_MIB 256

static long resident_mib(void) {
    char text[128];
    FILE *statm = fopen("/proc/self/statm", "r");
    CHECK(fgets(text, sizeof text, statm) != NULL);
    fclose(statm);
    return strtol(strchr(text, ' '), NULL, 10) * PAGE >> 20;
}

int main(void) {
    run_pair(burner);
    usleep(600000);
    for (long i = 0; i < (HEAP_MIB << 20) / 32; i++)
        *(char *)keep(malloc(24)) = 1;
    CHECK(resident_mib() < HEAP_MIB + 16);
    puts("ok");
    return 0;
}
