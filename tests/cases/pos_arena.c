// expect: false-sharing ring head tail
// A struct in a home-made arena, which no allocator hook sees. A helper is handed a bare pointer.
#include "case.h"

#include <sys/mman.h>

struct ring {
    long capacity;
    atomic_long head;
    OWN_LINE atomic_long tail;
};
static struct ring *volatile the_ring;

__attribute__((noinline)) static void advance(atomic_long *position) {
    ++*position;
}

static void *produce(void *unused) {
    struct ring *ring = the_ring;
    for (long i = 0; i < 40000000; i++)
        advance(&ring->head);
    return unused;
}

static void *consume(void *unused) {
    struct ring *ring = the_ring;
    for (long i = 0; i < 40000000; i++)
        advance(&ring->tail);
    return unused;
}

int main(void) {
    char *arena = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    the_ring = (struct ring *)(arena + 4160);
    return run_two(produce, consume);
}
