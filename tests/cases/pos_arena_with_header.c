// expect: false-sharing tally misses
// A block is allocated as its header's type, and other structs are carved from it.
#include "case.h"

struct header {
    long used, capacity;
};
struct tally {
    OWN_LINE long hits;
    atomic_long misses;
};
static struct tally *tallies[2];

__attribute__((noinline)) static void count_misses(struct tally *tally) {
    for (long i = 0; i < 40000000; i++)
        tally->misses++;
}

static void *look_up(void *index) {
    count_misses(tallies[(size_t)index]);
    return NULL;
}

int main(void) {
    struct header *volatile arena = aligned_alloc(64, 4096);
    memset(arena, 0, 4096);
    arena->capacity = 4096;
    arena->used = 64;
    for (int i = 0; i < 2; i++, arena->used += sizeof(struct tally))
        tallies[i] = (struct tally *)((char *)arena + arena->used);
    return run_two(look_up, look_up);
}
