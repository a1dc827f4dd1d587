// expect: false-sharing link received sent
// Structs are carved from a static array of bytes, and reach the threads as void pointers.
#include "case.h"

struct link {
    long id;
    atomic_long received;
    OWN_LINE atomic_long sent;
};
static alignas(64) char arena[4096];

static void *receive(void *argument) {
    struct link *link = argument;
    for (long i = 0; i < 40000000; i++)
        link->received++;
    return NULL;
}

static void *transmit(void *argument) {
    struct link *link = argument;
    for (long i = 0; i < 40000000; i++)
        link->sent++;
    return NULL;
}

int main(void) {
    pthread_t a, b;
    if (pthread_create(&a, NULL, receive, arena) || pthread_create(&b, NULL, transmit, arena))
        return 2;
    return pthread_join(a, NULL) || pthread_join(b, NULL);
}
