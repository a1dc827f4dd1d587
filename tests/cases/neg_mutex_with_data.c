// expect: true-sharing account
// A mutex and the data it guards share a line, and each thread has a guarded field to itself.
#include "case.h"

static struct {
    alignas(64) pthread_mutex_t lock;
    volatile long limit, deposits[2];
} account = {PTHREAD_MUTEX_INITIALIZER, 1L << 60, {0, 0}};

static void *deposit(void *id) {
    for (long i = 0; i < 8000000; i++) {
        pthread_mutex_lock(&account.lock);
        if (account.deposits[(long)id] < account.limit)
            account.deposits[(long)id]++;
        pthread_mutex_unlock(&account.lock);
    }
    return NULL;
}

int main(void) {
    return run_two(deposit, deposit);
}
