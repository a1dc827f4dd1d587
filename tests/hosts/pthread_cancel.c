// malloc must not become a cancellation point, and cancelled threads must run all their cleanups.
#include "host.h"

static int cleanups, survived;

static void cleanup(void *block) {
    free(block);
    __atomic_fetch_add(&cleanups, 1, __ATOMIC_RELAXED);
}

static void *allocate_with_cancel_pending(void *arg) {
    pthread_cleanup_push(cleanup, malloc(64));
    pthread_cancel(pthread_self());
    churn(50000);
    burn_ms(BURN_MS);
    survived = 1;
    pthread_testcancel();
    pthread_cleanup_pop(0);
    return arg;
}

static void *block_in_stdio(void *stream) {
    char line[8];
    pthread_cleanup_push(cleanup, malloc(64));
    CHECK(fgets(line, sizeof line, stream) != NULL);
    pthread_cleanup_pop(0);
    return NULL;
}

static void *spin_asynchronously(void *arg) {
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;)
        keep(arg);
    return NULL;
}

int main(void) {
    int ends[2], cancelled = 0;
    CHECK(pipe(ends) == 0);
    FILE *stream = fdopen(ends[0], "r");
    pthread_t threads[] = {start(allocate_with_cancel_pending, NULL), start(block_in_stdio, stream),
                           start(spin_asynchronously, NULL)};
    burn_ms(BURN_MS);
    for (int i = 1; i < COUNT(threads); i++)
        pthread_cancel(threads[i]);
    for (int i = 0; i < COUNT(threads); i++)
        cancelled += join(threads[i]) == PTHREAD_CANCELED;
    printf("cancelled %d, cleanups %d, survived allocation %d, stream unlocked %d\n", cancelled,
           cleanups, survived, ftrylockfile(stream) == 0);
    return 0;
}
