// An allocator inside the executable may map shared memory, and fork, with its lock held.
#include "host.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *next_free;

void *malloc(size_t size) {
    pthread_mutex_lock(&lock);
    if (!next_free)
        next_free = mmap(NULL, 1 << 30, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    char *block = next_free;
    next_free += (size + 31) / 16 * 16;
    pthread_mutex_unlock(&lock);
    return block;
}

void *calloc(size_t count, size_t size) {
    return keep(memset(keep(malloc(count * size)), 0, count * size));
}

void *realloc(void *block, size_t size) {
    return block ? memmove(malloc(size), block, size) : malloc(size);
}

void free(void *block) {
    (void)block;
}

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void release_lock(void) {
    pthread_mutex_unlock(&lock);
}

static void leave_parents_heap(void) {
    next_free = NULL;
    release_lock();
}

int main(void) {
    CHECK(pthread_atfork(take_lock, release_lock, leave_parents_heap) == 0);
    keep(malloc(1));
    pid_t child = fork();
    if (child == 0)
        _exit(3);
    printf("child %d\n", reap(child));
    run_pair(burner);
    return 0;
}
