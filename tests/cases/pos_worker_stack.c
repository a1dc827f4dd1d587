// expect: false-sharing uploads downloads
// Two local variables of a thread other than main, handed to two more threads.
#include "case.h"

static void *count(void *counter) {
    for (long i = 0; i < 45000000; i++)
        ++*(atomic_long *)counter;
    return NULL;
}

static void *supervise(void *unused) {
    struct {
        alignas(64) atomic_long uploads;
        OWN_LINE atomic_long downloads;
    } transfers = {0, 0};
    pthread_t a, b;
    pthread_create(&a, NULL, count, &transfers.uploads);
    pthread_create(&b, NULL, count, &transfers.downloads);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return unused;
}

int main(void) {
    pthread_t supervisor;
    return pthread_create(&supervisor, NULL, supervise, NULL) || pthread_join(supervisor, NULL);
}
