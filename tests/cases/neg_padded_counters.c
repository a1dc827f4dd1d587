// expect: none
// Hot per-thread counters only 8 bytes apart, but on opposite sides of a line boundary.
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>

#define ROUNDS 125000000L

static struct {
    alignas(256) char lead[120];
    atomic_long inbound;  // last word of one line
    atomic_long outbound; // first word of the next, in another 128-byte pair too
    char trail[120];
} traffic;

static void *count_up(void *arg) {
    atomic_long *mine = arg;
    for (long i = 0; i < ROUNDS; i++)
        atomic_fetch_add(mine, 1);
    return NULL;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, count_up, &traffic.inbound);
    pthread_create(&b, NULL, count_up, &traffic.outbound);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    printf("traffic %ld %ld\n", traffic.inbound, traffic.outbound);
    return 0;
}
