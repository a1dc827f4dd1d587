// expect: false-sharing board left_moves right_moves
// Two processes map one file by themselves, at different addresses and from different offsets.
#include "case.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct board {
    alignas(64) atomic_long left_moves;
    OWN_LINE atomic_long right_moves;
};

int main(void) {
    int file = fileno(tmpfile()), status = 0;
    if (ftruncate(file, 8192) != 0)
        return 2;
    pid_t child = fork();
    off_t skipped = child ? 0 : 4096;
    char *mapped =
        mmap(NULL, child ? 8192 : 1 << 20, PROT_READ | PROT_WRITE, MAP_SHARED, file, skipped);
    struct board *volatile shared = (struct board *)(mapped + 4096 + 128 - skipped);
    struct board *board = shared;
    for (long i = 0; child && i < 45000000; i++)
        board->left_moves++;
    for (long i = 0; !child && i < 45000000; i++)
        board->right_moves++;
    return child && (wait(&status) != child || status);
}
