// expect: none
// Two threads take short turns at different words of a line. They yield while they wait, and so are
// always ready to run.
#include "case.h"

#include <sched.h>

static struct { alignas(64) atomic_long word[2]; } bench;
static struct { alignas(64) atomic_long whose; } turn;
static long end_us;

static void *take_turns(void *id) {
    for (int last = 0; !last; turn.whose = !id) {
        while (turn.whose != (long)id)
            sched_yield();
        for (int i = 0; i < 4000; i++)
            bench.word[(long)id]++;
        last = now_us() >= end_us;
    }
    return NULL;
}

int main(void) {
    end_us = now_us() + 1000000;
    return run_two(take_turns, take_turns);
}
