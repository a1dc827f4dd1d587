// Contended data, and the code that touches it, may be unmapped at any moment after being sampled.
// needs: plugin
#include "host.h"
#include <dlfcn.h>

#ifdef LIBRARY
void *hammer(void *word) {
    for (int i = 0; i < 150000; i++)
        __atomic_fetch_add((long *)word, 1, __ATOMIC_RELAXED);
    free(keep(malloc(10)));
    return NULL;
}
#else
int main(void) {
    long total = 0;
    for (int round = 0; round < 100; round++) {
        void *library = dlopen("libvanishing_memory.so", RTLD_NOW);
        CHECK(library != NULL);
        void *(*hammer)(void *) = dlsym(library, "hammer");
        int flags = MAP_ANONYMOUS | (round % 2 ? MAP_SHARED : MAP_PRIVATE);
        long *words = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, flags, -1, 0);
        pthread_t other = start(hammer, &words[1]);
        hammer(&words[0]);
        join(other);
        total += words[0] + words[1];
        CHECK(munmap(words, PAGE) == 0 && dlclose(library) == 0);
    }
    printf("total %ld\n", total);
    return 0;
}
#endif
