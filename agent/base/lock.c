#include "agent/base/lock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FREE, HELD, AWAITED };

void futex_wait(atomic_uint *word, unsigned value, uint64_t timeout) {
    struct timespec time = {(time_t)(timeout / SECOND), (long)(timeout % SECOND)};
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, &time);
}

void futex_wake_all(atomic_uint *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

bool lock_take(struct lock *lock, uint64_t patience) {
    unsigned expected = FREE;
    if (atomic_compare_exchange_strong(&lock->state, &expected, HELD))
        return true;
    uint64_t deadline = time_now() + patience;
    while (atomic_exchange(&lock->state, AWAITED) != FREE) {
        uint64_t now = time_now();
        if (lock->abandoned || now >= deadline) {
            lock->abandoned = true;
            return false;
        }
        futex_wait(&lock->state, AWAITED, deadline - now);
    }
    return true;
}

void lock_release(struct lock *lock) {
    lock->abandoned = false;
    if (atomic_exchange(&lock->state, FREE) == AWAITED)
        futex_wake_all(&lock->state);
}
