// Two threads reach one helper by several ways, of which only the one in argv[1] hands it a shared
// line.
#include "../cases/case.h"

#define APART __attribute__((noinline))
#define ROUNDS 30000000

static struct { alignas(64) atomic_long count; } own[2];
static alignas(64) atomic_long tight[2];
static volatile long sink[2][16];

APART static long bump(atomic_long *counter) {
    return ++*counter;
}

static long pick(uint64_t *state, unsigned kinds) {
    return (long)((*state = scramble(*state)) % kinds);
}

static void *by_switch(void *id) {
    uint64_t state = 1;
    long me = (long)id, sum = 0;
    for (long i = 0; i < ROUNDS / 2; i++) {
        switch (pick(&state, 7)) { // the switch
        case 0:
            sum += bump(&own[me].count) * 3;
            break;
        case 1:
            sum ^= sink[me][1];
            break;
        case 2:
            sum -= bump(&tight[me]) * 5; // the shared case
            break;
        case 3:
            sum += sink[me][2] * 7;
            break;
        case 4:
            sum *= sink[me][3];
            break;
        case 5:
            sum |= sink[me][4];
            break;
        default:
            sum++;
        }
    }
    return (void *)sum;
}

static void *in_loop(void *id) {
    long me = (long)id, sum = 0;
    for (long i = 0; i < ROUNDS / 8; i++) {
        for (long j = 0; j < 8 + sink[me][0]; j++) {
            if (j & 1) // in the loop
                sum += bump(&tight[me]) & 1;
            else
                sum -= bump(&own[me].count) & 2;
        }
    }
    return (void *)sum;
}

APART static long on_hit(long me) {
    return bump(&own[me].count) + 1;
}

APART static long on_miss(long me) {
    return bump(&tight[me]) + 2;
}

static long (*volatile handlers[])(long) = {on_hit, on_miss};

static void *by_pointer(void *id) {
    for (long i = 0; i < ROUNDS; i++)
        handlers[i & 1]((long)id); // through the table
    return NULL;
}

__attribute__((always_inline)) static inline long note(long me, long i) {
    if (i % 3 == 0) // in the inlined function
        return bump(&tight[me]) & 1;
    return bump(&own[me].count) & 2;
}

static void *inlined(void *id) {
    for (long i = 0; i < ROUNDS; i++)
        sink[(long)id][0] = note((long)id, i); // the inlined call
    return NULL;
}

APART static long forward(long me, long i) {
    if (i % 3 == 0) // before the tail call
        return bump(&tight[me]);
    return sink[me][1];
}

static void *by_tail_call(void *id) {
    for (long i = 0; i < ROUNDS * 3; i++)
        sink[(long)id][0] = forward((long)id, i);
    return NULL;
}

APART static atomic_long *slow_counter(long me) {
    sink[me][1] = 1;
    return &tight[me];
}

static void *past_a_join(void *id) {
    long me = (long)id, sum = 0;
    for (long i = 0; i < ROUNDS; i++) {
        atomic_long *counter = &own[me].count;
        if (i & 1) // before the join
            counter = slow_counter(me);
        __asm__ volatile("" : "+r"(counter));
        sum += bump(counter);
    }
    return (void *)sum;
}

APART static long with_large_frame(long me) {
    volatile char buffer[2000];
    buffer[me] = 1;
    for (long i = 0; i < ROUNDS; i++)
        bump(&tight[me]);
    return buffer[me];
}

static void *deep(void *id) {
    return (void *)(with_large_frame((long)id) + 1); // beyond the large frame
}

int main(int count, char **arguments) {
#define WAY(name)                                                                                  \
    if (count == 2 && strcmp(arguments[1], #name) == 0)                                            \
    return run_two(name, name)
    WAY(by_switch);
    WAY(in_loop);
    WAY(by_pointer);
    WAY(inlined);
    WAY(by_tail_call);
    WAY(past_a_join);
    WAY(deep);
    return 2;
}
