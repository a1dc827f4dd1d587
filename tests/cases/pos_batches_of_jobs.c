// expect: false-sharing job parsed checked new_job
// One allocation site, and a new object at a new address every few milliseconds.
#include "case.h"

struct job {
    alignas(64) atomic_long parsed;
    OWN_LINE atomic_long checked;
};
static struct {
    alignas(64) struct job *volatile job;
    alignas(64) pthread_barrier_t barrier;
} desk;

__attribute__((noinline)) static struct job *new_job(void) {
    struct job *job = aligned_alloc(64, sizeof *job);
    memset(job, 0, sizeof *job);
    return job;
}

static void *work(void *checks) {
    for (int number = 0; number < 300; number++) {
        if (!checks)
            desk.job = new_job();
        pthread_barrier_wait(&desk.barrier);
        struct job *job = desk.job;
        for (int i = 0; i < 200000; i++)
            ++*(checks ? &job->checked : &job->parsed);
        pthread_barrier_wait(&desk.barrier);
    }
    return NULL;
}

int main(void) {
    return pthread_barrier_init(&desk.barrier, NULL, 2) || run_two(work, work);
}
