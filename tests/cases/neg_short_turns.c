// expect: none
// Two threads take turns at different words of a line, and each turn is far shorter than a sample.
#include "case.h"

static alignas(64) atomic_long bench[2];
static struct { alignas(64) atomic_long whose; } turn;

static void *take_turns(void *id) {
    for (long round = 0; round < 100000; round++) {
        while (atomic_load(&turn.whose) != (long)id)
            continue;
        for (int i = 0; i < 400; i++)
            bench[(long)id]++;
        atomic_store(&turn.whose, !id);
    }
    return NULL;
}

int main(void) {
    return run_two(take_turns, take_turns);
}
