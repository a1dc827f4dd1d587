// expect: false-sharing hits new_meter
// A site allocates a million blocks, and then never again. Two of its last are the contended ones.
// A second site is as busy with blocks of the same size, so only their types tell the two apart.
#include "case.h"

enum { BLOCKS = 1000000, LAST = 8, STEPS = 60000000 };

struct meter {
    atomic_long hits;
    long id;
#ifdef FIXED
    char padding[64];
#endif
};

struct link {
    struct link *next;
    struct meter *meter;
};

__attribute__((noinline)) static struct meter *new_meter(long id) {
    struct meter *meter = malloc(sizeof *meter);
    meter->hits = 0;
    meter->id = id;
    return meter;
}

__attribute__((noinline)) static struct link *new_link(struct link *next, struct meter *meter) {
    struct link *link = malloc(sizeof *link);
    *link = (struct link){next, meter};
    return link;
}

static struct meter *meters[BLOCKS], **pair;

__attribute__((noinline)) static void count(struct meter *meter) {
    for (long i = 0; i < STEPS; i++)
        meter->hits++;
}

static void *work(void *id) {
    count(pair[(long)id]);
    return NULL;
}

int main(void) {
    struct link *list = NULL;
    for (long i = 0; i < BLOCKS; i++)
        meters[i] = new_meter(i);
    for (long i = 0; i < BLOCKS; i++)
        list = new_link(list, meters[i]);
    pair = &meters[BLOCKS - LAST];
    while (pair < &meters[BLOCKS - 2] && (uintptr_t)pair[0] / 64 != (uintptr_t)pair[1] / 64)
        pair++;
    return run_many(2, work) || !list;
}
