/* Waiting that always ends: a host thread never depends on the agent making progress. */
#pragma once

#include "linesman/basics.h"

#include <stdatomic.h>

/* Sleeps while `word` holds `value`, for at most `timeout` nanoseconds. */
void futex_wait(atomic_uint *word, unsigned value, uint64_t timeout);
void futex_wake_all(atomic_uint *word);

/* Hold one only inside an interlude, so that no signal handler runs or jumps away meanwhile. */
struct lock {
    atomic_uint state;
    atomic_bool abandoned;
};

/* Gives up after `patience` nanoseconds. Later attempts then fail at once until the lock is
 * released, because its holder may not exist, as in a child made by a raw fork. */
bool lock_take(struct lock *lock, uint64_t patience);
void lock_release(struct lock *lock);
