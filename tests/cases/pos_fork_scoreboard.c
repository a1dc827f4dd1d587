// expect: false-sharing parent_served child_served
// Two processes update neighbouring fields in anonymous MAP_SHARED memory made before fork; the
// child leaves by _exit.
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUNDS 45000000L
#ifdef FIXED
#define OWN_LINE alignas(64)
#else
#define OWN_LINE
#endif

struct scoreboard {
    alignas(64) atomic_long parent_served;
    OWN_LINE atomic_long child_served;
};

__attribute__((noinline)) static void run_parent(struct scoreboard *board) {
    for (long i = 0; i < ROUNDS; i++)
        board->parent_served++;
}

__attribute__((noinline)) static void run_child(struct scoreboard *board) {
    for (long i = 0; i < ROUNDS; i++)
        board->child_served++;
}

int main(void) {
    struct scoreboard *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED)
        return 2;
    pid_t child = fork();
    if (child < 0)
        return 2;
    if (child == 0) {
        run_child(board);
        _exit(0);
    }
    run_parent(board);
    int status;
    if (waitpid(child, &status, 0) != child || status != 0)
        return 2;
    printf("served %ld %ld\n", board->parent_served, board->child_served);
    return 0;
}
