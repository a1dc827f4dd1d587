// Blocks from malloc() go back by RELEASE(block, SIZE, 0), and return by ACQUIRE(SIZE, 0). Both are
// the allocator's own functions. Two threads then falsely share them.
#include "../cases/case.h"

enum { SIZE = 16, COUNT = 64, STEPS = 60000000 };

void RELEASE(void *block, size_t size, int flags);
void *ACQUIRE(size_t size, int flags);

static void *blocks[COUNT], **pair = blocks;

__attribute__((noinline)) static void first_owner(void) {
    for (int i = 0; i < COUNT; i++)
        blocks[i] = malloc(SIZE);
}

static void *work(void *id) {
    atomic_long *counter = pair[(long)id];
    for (long i = 0; i < STEPS; i++)
        ++*counter;
    return NULL;
}

int main(void) {
    first_owner();
    uintptr_t lowest = UINTPTR_MAX, highest = 0;
    for (int i = 0; i < COUNT; i++) {
        lowest = (uintptr_t)blocks[i] < lowest ? (uintptr_t)blocks[i] : lowest;
        highest = (uintptr_t)blocks[i] > highest ? (uintptr_t)blocks[i] : highest;
        RELEASE(blocks[i], SIZE, 0);
    }
    for (int i = 0; i < COUNT;) {
        blocks[i] = ACQUIRE(SIZE, 0);
        i += (uintptr_t)blocks[i] >= lowest && (uintptr_t)blocks[i] <= highest;
    }
    while (pair < &blocks[COUNT - 2] && (uintptr_t)pair[0] / 64 != (uintptr_t)pair[1] / 64)
        pair++;
    return run_many(2, work);
}
