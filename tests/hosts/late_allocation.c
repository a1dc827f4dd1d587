// Key destructors, exit handlers and a library's constructor and destructor may allocate and start
// threads.
// needs: library
#include "host.h"

void library_touch(void);

#ifdef LIBRARY
static void *early;

__attribute__((constructor)) static void before_main(void) {
    early = keep(malloc(40));
    run_pair(burner);
}

__attribute__((destructor)) static void after_the_agent(void) {
    free(early);
    run_pair(burner);
    printf("destructor at page offset %lu\n", (unsigned long)((uintptr_t)keep(malloc(40)) % PAGE));
}

void library_touch(void) {
    printf("constructor at page offset %lu\n", (unsigned long)((uintptr_t)early % PAGE));
}
#else
static pthread_key_t key;
static int destructions;

static void destroy_and_renew(void *block) {
    free(block);
    destructions++;
    pthread_setspecific(key, malloc(100));
}

static void *set_key(void *arg) {
    pthread_setspecific(key, malloc(100));
    return arg;
}

static void at_exit(void) {
    join(start(set_key, NULL));
    printf("destructions %d\n", destructions);
}

int main(void) {
    library_touch();
    CHECK(pthread_key_create(&key, destroy_and_renew) == 0 && atexit(at_exit) == 0);
    join(start(set_key, NULL));
    return 0;
}
#endif
