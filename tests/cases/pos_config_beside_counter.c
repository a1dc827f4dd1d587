// expect: false-sharing size_limit requests_served
// A setting that is only read sits beside a hot counter; the reader is the victim.
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>

#define ROUNDS 105000000L
#ifdef FIXED
#define OWN_LINE alignas(64)
#else
#define OWN_LINE
#endif

static struct {
    alignas(64) volatile unsigned long size_limit;
    OWN_LINE atomic_long requests_served;
} service = {.size_limit = 700};

static struct { alignas(64) atomic_int raised; } stop;

static void *validate(void *out) {
    unsigned long x = 1, accepted = 0;
    for (long i = 0; i < ROUNDS; i++) {
        x = x * 6364136223846793005UL + 1;
        accepted += (x >> 54) < service.size_limit;
    }
    stop.raised = 1;
    *(unsigned long *)out = accepted;
    return NULL;
}

static void *serve(void *arg) {
    while (!stop.raised)
        service.requests_served++;
    return arg;
}

int main(void) {
    unsigned long accepted;
    pthread_t a, b;
    pthread_create(&a, NULL, serve, NULL);
    pthread_create(&b, NULL, validate, &accepted);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    printf("accepted %lu\n", accepted);
    return 0;
}
