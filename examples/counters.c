/* Two threads each count into a field of their own, but the two fields share a cache line.
 * -DFIXED gives each field a line to itself. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>

#define ROUNDS 60000000L

static alignas(64) struct {
#ifdef FIXED
    alignas(64) atomic_long received;
    alignas(64) atomic_long sent;
#else
    atomic_long received;
    atomic_long sent;
#endif
} packets;

static void *receive(void *unused) {
    pthread_setname_np(pthread_self(), "receiver");
    for (long i = 0; i < ROUNDS; i++)
        packets.received++;
    return unused;
}

static void *transmit(void *unused) {
    pthread_setname_np(pthread_self(), "sender");
    for (long i = 0; i < ROUNDS; i++)
        packets.sent++;
    return unused;
}

int main(void) {
    pthread_t receiver, sender;
    pthread_create(&receiver, NULL, receive, NULL);
    pthread_create(&sender, NULL, transmit, NULL);
    pthread_join(receiver, NULL);
    pthread_join(sender, NULL);
    printf("received %ld, sent %ld\n", packets.received, packets.sent);
    return 0;
}
