// Consecutive small blocks must keep their spacing and page offset: the agent must stay off the
// heap.
#include "host.h"

enum { BLOCKS = 12 };

static void *place_blocks(void *out) {
    uintptr_t *address = out;
    for (int i = 0; i < BLOCKS; i++) {
        address[i] = (uintptr_t)keep(malloc(8 + i % 4 * 20));
        spin_ms(BURN_MS / BLOCKS + 1); /* time for an agent to slip in a block of its own */
    }
    return NULL;
}

static void report(const char *who, const uintptr_t *address) {
    printf("%s: page offset %lu, steps", who, (unsigned long)(address[0] % PAGE));
    for (int i = 1; i < BLOCKS; i++)
        printf(" %ld", (long)(address[i] - address[i - 1]));
    putchar('\n');
}

int main(void) {
    uintptr_t in_main[BLOCKS], in_thread[BLOCKS];
    place_blocks(in_main);
    join(start(place_blocks, in_thread));
    report("main", in_main);
    report("thread", in_thread);
    return 0;
}
