// Blocks allocated after pthread_create must keep their page offset: a shift can create or erase
// sharing.
#include "host.h"

enum { ROUNDS = 3 };

int main(void) {
    uintptr_t offset[ROUNDS];
    pthread_t threads[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        threads[i] = start(burner, NULL);
        offset[i] = (uintptr_t)keep(malloc(24)) % PAGE;
    }
    for (int i = 0; i < ROUNDS; i++)
        join(threads[i]);
    for (int i = 0; i < ROUNDS; i++)
        printf("page offset %lu\n", (unsigned long)offset[i]);
    return 0;
}
