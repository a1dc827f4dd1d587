#include "agent/base/detour.h"

#include <errno.h>
#include <stdalign.h>
#include <string.h>

/* Each block follows a header that holds its size. */
#define HEADER_SIZE alignof(max_align_t)

_Atomic pthread_t detour_thread;
alignas(HEADER_SIZE) char detour_memory[DETOUR_SIZE];
static atomic_size_t used;

pthread_t detour_begin(void) {
    return atomic_exchange(&detour_thread, pthread_self());
}

void detour_end(pthread_t outer) {
    detour_thread = outer;
}

void *detour_allocate(size_t size) {
    size_t start = used, rounded = roundup(size, HEADER_SIZE);
    do {
        if (size > DETOUR_SIZE || start + HEADER_SIZE + rounded >= DETOUR_SIZE) {
            errno = ENOMEM; /* or pthread_create() aborts */
            return NULL;
        }
    } while (!atomic_compare_exchange_weak(&used, &start, start + HEADER_SIZE + rounded));
    memcpy(detour_memory + start, &rounded, sizeof rounded);
    return memset(detour_memory + start + HEADER_SIZE, 0, rounded);
}

size_t detour_size_of(const void *block) {
    size_t size;
    memcpy(&size, (const char *)block - HEADER_SIZE, sizeof size);
    return size;
}

size_t detour_mark(void) {
    return used;
}

void detour_rewind(size_t mark) {
    used = mark;
}
