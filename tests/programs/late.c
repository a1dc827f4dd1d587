// late PATTERN: two threads count on lines of their own until a file matches the pattern, and only
// then share one.
#include "../hosts/host.h"

#include <glob.h>
#include <stdalign.h>
#include <stdatomic.h>

static struct { alignas(128) atomic_long count; } apart[2];
static alignas(64) atomic_long together[2];
static const char *pattern;

static void count_up(atomic_long *counter) {
    for (long i = 0; i < 10000000; i++)
        ++*counter;
}

static int file_exists(void) {
    glob_t matches;
    int exists = glob(pattern, 0, NULL, &matches) == 0;
    globfree(&matches);
    return exists;
}

static void *work(void *id) {
    while (!file_exists())
        count_up(&apart[(long)id].count);
    count_up(&together[(long)id]);
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    pattern = argv[1];
    run_pair(work);
    return 0;
}
