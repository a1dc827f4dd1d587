// expect: false-sharing segment limit progress
// One process only reads a System V segment, and the other's plain stores are never sampled.
#include "case.h"

#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

struct segment {
    alignas(64) volatile uint64_t limit;
    char between[32];
    OWN_LINE volatile uint64_t progress;
    alignas(128) volatile int stop;
};

__attribute__((noinline)) static void publish(struct segment *segment) {
    for (uint64_t x = 1; !segment->stop; segment->progress = x)
        for (int i = 0; i < 8; i++)
            x = scramble(x);
}

__attribute__((noinline)) static void consult(struct segment *segment) {
    for (uint64_t i = 0, x = 1; i < 150000000; i++)
        x = scramble(x + segment->limit);
    segment->stop = 1;
}

int main(void) {
    int id = shmget(IPC_PRIVATE, sizeof(struct segment), 0600);
    struct segment *segment = shmat(id, NULL, 0);
    if (shmctl(id, IPC_RMID, NULL) != 0)
        return 2;
    pid_t child = fork();
    (child ? consult : publish)(segment);
    return child && wait(NULL) != child;
}
