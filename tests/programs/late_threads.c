// After many children with one thread, one frees a block of its parent's, gets the same address
// again, and falsely shares it between two threads.
#include "../cases/case.h"

#include <sys/wait.h>
#include <unistd.h>

enum { LONE_CHILDREN = 30, STEPS = 60000000, SIZE = 64 };

static atomic_long *volatile block;

__attribute__((noinline)) static void first_owner(void) {
    block = malloc(SIZE);
}

static void *count(void *id) {
    atomic_long *counter = &block[(long)id];
    for (long i = 0; i < STEPS; i++)
        ++*counter;
    return NULL;
}

int main(void) {
    first_owner();
    for (int child = 0; child <= LONE_CHILDREN; child++) {
        if (fork() == 0) {
            free(block);
            block = malloc(SIZE);
            exit(child == LONE_CHILDREN ? run_many(2, count) : 0);
        }
        wait(NULL);
    }
    return 0;
}
