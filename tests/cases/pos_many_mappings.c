// expect: false-sharing parent child
// Two processes falsely share a line of one shared mapping, in a program that has 3,000 others.
#include "case.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 60000000 };

struct board {
    atomic_long parent;
    OWN_LINE atomic_long child;
};

static void *map_shared(size_t bytes) {
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        abort();
    return start;
}

__attribute__((noinline)) static void count_in_parent(struct board *board) {
    for (long i = 0; i < ROUNDS; i++)
        board->parent++;
}

__attribute__((noinline)) static void count_in_child(struct board *board) {
    for (long i = 0; i < ROUNDS; i++)
        board->child++;
}

int main(void) {
    struct board *board = map_shared(sizeof *board);
    for (int i = 0; i < 3000; i++)
        map_shared(1 << 16);
    if (fork() == 0) {
        count_in_child(board);
        return 0;
    }
    count_in_parent(board);
    return wait(NULL) < 0;
}
