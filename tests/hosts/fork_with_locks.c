// A fork, with or without handlers, may come while other threads hold the loader's lock or the
// agent's.
#include "host.h"
#include <link.h>
#include <semaphore.h>

static sem_t holding, done;
static pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;

static int hold(struct dl_phdr_info *info, size_t size, void *arg) {
    (void)info, (void)size, (void)arg;
    sem_post(&holding);
    while (sem_trywait(&done) != 0)
        burn_ms(1);
    return 1;
}

static void *hold_loader_lock(void *arg) {
    dl_iterate_phdr(hold, NULL);
    return arg;
}

static void lock_own(void) {
    pthread_mutex_lock(&own);
    churn(3);
}

static void unlock_own(void) {
    churn(3);
    pthread_mutex_unlock(&own);
}

int main(void) {
    CHECK(pthread_atfork(lock_own, unlock_own, unlock_own) == 0);
    pthread_t holder = start(hold_loader_lock, NULL);
    while (sem_wait(&holding) != 0)
        continue;
    int correct = 0;
    for (int i = 0; i < 30; i++) {
        pid_t child = i % 2 ? fork() : _Fork();
        if (child == 0) {
            if (i % 2)
                burn_ms(2);
            _exit(i);
        }
        correct += reap(child) == i;
    }
    burn_ms(BURN_MS);
    sem_post(&done);
    join(holder);
    printf("correct %d\n", correct);
    return 0;
}
