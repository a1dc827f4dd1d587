// expect: none
// Messages pass from thread to thread by semaphores. Each stage writes its own field of a message,
// and reads that of the stage before.
#include "case.h"

#include <semaphore.h>

enum { STAGES = 4, MESSAGES = 16 };
static struct message {
    alignas(64) atomic_long field[STAGES];
    int is_last;
} messages[MESSAGES];
static struct { alignas(64) sem_t waiting; } inboxes[STAGES];

static void *run_stage(void *id) {
    long stage = (long)id, before = (stage + STAGES - 1) % STAGES, end = now_us() + 1000000;
    for (long number = 0, last = 0; !last; number++) {
        struct message *message = &messages[number % MESSAGES];
        while (sem_wait(&inboxes[stage].waiting) != 0)
            continue;
        for (int i = 0; i < 4000; i++)
            message->field[stage] += message->field[before] & 1;
        if (stage == 0)
            message->is_last = now_us() >= end;
        last = message->is_last;
        sem_post(&inboxes[(stage + 1) % STAGES].waiting);
    }
    return NULL;
}

int main(void) {
    for (int stage = 0; stage < STAGES; stage++)
        sem_init(&inboxes[stage].waiting, 0, stage == 0 ? MESSAGES : 0);
    return run_many(STAGES, run_stage);
}
