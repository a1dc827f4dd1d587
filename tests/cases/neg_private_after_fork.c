// expect: none
// Parent and child write neighbouring words at the same addresses, but each in its own copy.
#include "case.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static alignas(64) atomic_long tallies[2];

int main(void) {
    int *done = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    for (long i = 0; i < 100000000; i++)
        tallies[child == 0]++;
    done[child == 0] = 1;
    return child && wait(NULL) != child;
}
