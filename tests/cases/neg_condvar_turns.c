// expect: none
// Two threads take short turns at different words of a line, and sleep on a condition variable in
// between.
#include "case.h"

static struct { alignas(64) atomic_long word[2]; } bench;
static struct {
    alignas(64) pthread_mutex_t lock;
    long whose;
    alignas(64) pthread_cond_t changed;
} turn = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
static long end_us;

static void await_turn(long id) {
    pthread_mutex_lock(&turn.lock);
    while (turn.whose != id)
        pthread_cond_wait(&turn.changed, &turn.lock);
    pthread_mutex_unlock(&turn.lock);
}

static void give_turn(long id) {
    pthread_mutex_lock(&turn.lock);
    turn.whose = id;
    pthread_mutex_unlock(&turn.lock);
    pthread_cond_signal(&turn.changed);
}

static void *take_turns(void *id) {
    for (int last = 0; !last; give_turn(!id)) {
        await_turn((long)id);
        for (int i = 0; i < 10000; i++)
            bench.word[(long)id]++;
        last = now_us() >= end_us;
    }
    return NULL;
}

int main(void) {
    end_us = now_us() + 1000000;
    return run_two(take_turns, take_turns);
}
