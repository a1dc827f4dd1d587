// spaced DISTANCE OFFSET [aligned]: two threads count in heap words that are that far apart, the
// first at that offset in a pair of lines.
#include "../cases/case.h"

static atomic_long *counters[2];

static void *count(void *id) {
    atomic_long *counter = counters[(long)id];
    for (long i = 0; i < 90000000; i++)
        ++*counter;
    return NULL;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    char *block = argc > 3 ? aligned_alloc(64, 512) : malloc(512);
    memset(block, 0, 512);
    block += 128 - (uintptr_t)block % 128 + strtoul(argv[2], NULL, 10);
    counters[0] = (atomic_long *)block;
    counters[1] = (atomic_long *)(block + strtoul(argv[1], NULL, 10));
    return run_two(count, count);
}
