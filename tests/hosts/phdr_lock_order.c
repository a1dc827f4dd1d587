// malloc must not take the loader's lock: here its holder waits for a mutex the allocating thread
// owns.
#include "host.h"
#include <link.h>
#include <semaphore.h>

static pthread_mutex_t registry = PTHREAD_MUTEX_INITIALIZER;
static sem_t walking;
static int registered;

static int register_module(struct dl_phdr_info *info, size_t size, void *arg) {
    (void)info, (void)size, (void)arg;
    sem_post(&walking);
    pthread_mutex_lock(&registry);
    registered++;
    pthread_mutex_unlock(&registry);
    return 1;
}

static void *walk(void *arg) {
    burn_ms(BURN_MS);
    dl_iterate_phdr(register_module, NULL);
    return arg;
}

int main(void) {
    sem_init(&walking, 0, 0);
    pthread_mutex_lock(&registry);
    pthread_t walker = start(walk, NULL);
    while (sem_wait(&walking) != 0)
        continue;
    free(keep(malloc(8 << 20))); /* a new call site, large enough for any sampler to pick */
    burn_ms(BURN_MS);
    pthread_mutex_unlock(&registry);
    join(walker);
    printf("registered %d\n", registered);
    return 0;
}
