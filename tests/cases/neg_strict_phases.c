// expect: none
// Two threads write different words of one line, but take turns; off turn, each stays busy on a
// private line.
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>

#define ROUNDS 6000000L
#define PHASES 20

static struct { alignas(64) atomic_long word[2]; } workbench;
static struct { alignas(128) atomic_long word; } side_table[2];
static struct { alignas(64) pthread_barrier_t barrier; } gate;

static void *take_turns(void *arg) {
    long id = (long)arg;
    for (int phase = 0; phase < PHASES; phase++) {
        atomic_long *target = phase % 2 == id ? &workbench.word[id] : &side_table[id].word;
        for (long i = 0; i < ROUNDS; i++)
            atomic_fetch_add(target, 1);
        pthread_barrier_wait(&gate.barrier);
    }
    return NULL;
}

int main(void) {
    pthread_barrier_init(&gate.barrier, NULL, 2);
    pthread_t a, b;
    pthread_create(&a, NULL, take_turns, (void *)0);
    pthread_create(&b, NULL, take_turns, (void *)1);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    printf("bench %ld %ld\n", workbench.word[0], workbench.word[1]);
    return 0;
}
