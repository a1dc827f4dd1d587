// An allocator inside the executable that, like jemalloc, tcmalloc and mimalloc, reads its settings
// from the environment at its first call. It must see the environment. (PATH stands in for
// MALLOC_CONF.)
#include "host.h"
static char arena[16 << 20] __attribute__((aligned(16)));
static size_t used;
static int started, saw_settings;
void *malloc(size_t size) {
    if (!started)
        started = 1, saw_settings = getenv("PATH") != NULL;
    size_t at = __atomic_fetch_add(&used, (size + 31) & ~15UL, __ATOMIC_RELAXED);
    *(size_t *)(arena + at) = size;
    return arena + at + 16;
}
void free(void *p) {
    (void)p;
}
void *calloc(size_t n, size_t size) {
    void *(*volatile m)(size_t) = malloc;
    return m(n * size);
}
void *realloc(void *p, size_t size) {
    size_t old = p ? ((size_t *)p)[-2] : 0;
    return memcpy(malloc(size), p ? p : "", old < size ? old : size);
}
int main(void) {
    keep(malloc(1));
    run_pair(burner);
    printf("the allocator saw its settings: %d\n", saw_settings);
    return !saw_settings;
}
