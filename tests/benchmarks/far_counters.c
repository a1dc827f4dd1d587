/* False sharing in a variable that another unit defines. -DDEFINITION compiles that unit, which is
 * linked last, so that naming the variable takes a search of all the debug information. */
#include <pthread.h>
#include <stdatomic.h>

extern struct packets { atomic_long received, sent; } packets;

#ifdef DEFINITION
_Alignas(64) struct packets packets;
#else
static void *count(void *counter) {
    for (long i = 0; i < 40000000; i++)
        ++*(atomic_long *)counter;
    return NULL;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, NULL, count, &packets.sent);
    count(&packets.received);
    return pthread_join(other, NULL);
}
#endif
