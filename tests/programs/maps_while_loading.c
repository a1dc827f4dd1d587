// An allocator maps shared memory under its lock, while the loader waits for that lock in another
// thread. The program has first made the agent remove its collector.
// needs: plugin
// flags: -rdynamic
#include "../hosts/capabilities.h"

#include <dlfcn.h>
#include <semaphore.h>

void allocate(void);

#ifdef LIBRARY
// The loader calls this with its locks held, as it does malloc().
static void (*resolve(void))(void) {
    allocate();
    return allocate;
}

static void resolved(void) __attribute__((ifunc("resolve")));

void use(void) {
    resolved();
}
#else
static pthread_mutex_t allocator = PTHREAD_MUTEX_INITIALIZER;
static sem_t loading;

void allocate(void) {
    sem_post(&loading);
    pthread_mutex_lock(&allocator);
    pthread_mutex_unlock(&allocator);
}

static void *load(void *gate) {
    pthread_barrier_wait(gate);
    CHECK(dlopen("libmaps_while_loading.so", RTLD_NOW));
    return NULL;
}

int main(void) {
    pthread_barrier_t gate;
    pthread_barrier_init(&gate, NULL, 2);
    sem_init(&loading, 0, 0);
    pthread_t loader = start(load, &gate);
    outlive_last_capable_thread();
    pthread_mutex_lock(&allocator);
    pthread_barrier_wait(&gate);
    sem_wait(&loading);
    CHECK(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) !=
          MAP_FAILED);
    pthread_mutex_unlock(&allocator);
    join(loader);
    return 0;
}
#endif
