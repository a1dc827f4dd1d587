// expect: false-sharing session requests timer ticks
// A bump allocator puts two unrelated structs side by side.
#include "case.h"

#include <sys/mman.h>

#ifdef FIXED
enum { GRAIN = 64 };
#else
enum { GRAIN = 16 };
#endif

struct session {
    long id;
    atomic_long requests;
};
struct timer {
    atomic_long ticks;
};

static void *serve(void *argument) {
    struct session *session = argument;
    for (long i = 0; i < 40000000; i++)
        session->requests++;
    return NULL;
}

static void *tick(void *argument) {
    struct timer *timer = argument;
    for (long i = 0; i < 40000000; i++)
        timer->ticks++;
    return NULL;
}

int main(void) {
    char *arena = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_t a, b;
    if (arena == MAP_FAILED || pthread_create(&a, NULL, serve, arena) ||
        pthread_create(&b, NULL, tick, arena + GRAIN))
        return 2;
    return pthread_join(a, NULL) || pthread_join(b, NULL);
}
