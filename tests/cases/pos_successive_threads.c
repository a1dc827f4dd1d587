// expect: false-sharing tasks_done
// Eighty pairs of threads, each of which lives for a few milliseconds.
#include "case.h"

static alignas(64) struct { OWN_LINE atomic_long tasks_done; } lanes[2];

static void *run_task(void *lane) {
    for (long i = 0; i < 2000000; i++)
        lanes[(long)lane].tasks_done++;
    return NULL;
}

int main(void) {
    int failed = 0;
    for (int pair = 0; pair < 80; pair++)
        failed |= run_two(run_task, run_task);
    return failed;
}
