// expect: false-sharing next_node touch_tally
// List walker whose load overwrites its own base register; only one node of eight has a hot written
// field.
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>

#define ROUNDS 190000000L
#ifdef FIXED
#define OWN_LINE alignas(64)
#else
#define OWN_LINE
#endif

struct node {
    alignas(64) struct node *volatile next_node;
    OWN_LINE atomic_long touch_tally;
};

static struct node chain[8];
static struct { alignas(64) atomic_int raised; } stop;

static void *walk(void *start) {
    struct node *n = start;
    for (long i = 0; i < ROUNDS + 5; i++)
        n = n->next_node;
    stop.raised = 1;
    return n;
}

static void *touch(void *target) {
    struct node *n = target;
    while (!stop.raised)
        n->touch_tally++;
    return NULL;
}

int main(void) {
    for (int i = 0; i < 8; i++)
        chain[i].next_node = &chain[(i + 3) % 8];
    pthread_t a, b;
    void *last;
    pthread_create(&a, NULL, touch, &chain[2]);
    pthread_create(&b, NULL, walk, &chain[0]);
    pthread_join(a, NULL);
    pthread_join(b, &last);
    printf("ended at %td\n", (struct node *)last - chain);
    return 0;
}
