// expect: false-sharing east_handled west_handled
// One line holds a truly shared ticket counter (still true sharing when fixed) and two private
// counters.
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>

#define ROUNDS 5600000L
#define BATCH 6
#ifdef FIXED
#define OWN_LINE alignas(64)
#else
#define OWN_LINE
#endif

static struct {
    alignas(64) atomic_long next_ticket;
    OWN_LINE atomic_long east_handled;
    OWN_LINE atomic_long west_handled;
} office;

static void *east_desk(void *arg) {
    while (office.next_ticket++ < 2 * ROUNDS)
        for (int k = 0; k < BATCH; k++)
            office.east_handled++;
    return arg;
}

static void *west_desk(void *arg) {
    while (office.next_ticket++ < 2 * ROUNDS)
        for (int k = 0; k < BATCH; k++)
            office.west_handled++;
    return arg;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, east_desk, NULL);
    pthread_create(&b, NULL, west_desk, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    printf("handled %ld\n", office.east_handled + office.west_handled);
    return 0;
}
