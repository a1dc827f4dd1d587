// expect: true-sharing table
// Readers of a read-write lock write its counter and only read its other fields, and the data.
#include "case.h"

static struct {
    alignas(64) pthread_rwlock_t lock;
    volatile long value;
} table = {PTHREAD_RWLOCK_INITIALIZER, 3};

static void *look_up(void *id) {
    long sum = (long)id;
    for (long i = 0; i < 8000000; i++) {
        pthread_rwlock_rdlock(&table.lock);
        sum += table.value;
        pthread_rwlock_unlock(&table.lock);
    }
    return (void *)sum;
}

int main(void) {
    return run_two(look_up, look_up);
}
