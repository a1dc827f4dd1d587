// Every C allocation entry point must keep glibc's results, sizes, alignment and errors.
#include "host.h"
#include <malloc.h>

static volatile size_t huge = SIZE_MAX / 2 + 1, zero = 0;

#define SHOW(call, alignment) (errno = 0, show(#call, keep(call), alignment))

static void show(const char *call, void *p, size_t alignment) {
    if (!p)
        printf("%s: null, errno %d\n", call, errno);
    else
        printf("%s: aligned %d\n", call, (uintptr_t)p % alignment == 0);
    if (p)
        memset(p, 0xff, malloc_usable_size(p));
    free(p);
}

int main(void) {
    for (size_t size = 0; size < 2000; size = size * 3 + 1)
        printf("usable(%zu) = %zu\n", size, malloc_usable_size(keep(malloc(size))));
    printf("usable(NULL) = %zu\n", malloc_usable_size(keep(NULL)));
    run_pair(burner);
    SHOW(malloc(zero), 16);
    SHOW(malloc(huge), 16);
    SHOW(calloc(zero, zero), 16);
    SHOW(calloc(huge, 2), 16);
    SHOW(realloc(keep(NULL), zero), 16);
    SHOW(realloc(keep(malloc(40)), zero), 16);
    SHOW(reallocarray(keep(NULL), 10, 30), 16);
    SHOW(reallocarray(keep(NULL), huge, 2), 16);
    SHOW(aligned_alloc(256, 512), 256);
    SHOW(memalign(1 << 16, 10), 1 << 16);
    SHOW(valloc(10), PAGE);
    SHOW(pvalloc(10), PAGE);

    void *p = &p;
    printf("posix_memalign: bad alignment %d, ", posix_memalign(&p, 24 + zero, 8));
    printf("too large %d, ", posix_memalign(&p, 64, huge));
    printf("output untouched %d\n", p == &p);
    SHOW(posix_memalign(&p, 128, 8) ? NULL : p, 128);

    char *text = strdup("contents survive");
    CHECK(realloc(keep(text), huge) == NULL);
    text = realloc(text, 4 << 20);
    puts(text);
    free(text);
    unsigned char *zeros = keep(calloc(300, 1));
    printf("calloc zeroed %d\n", zeros[0] == 0 && memcmp(zeros, zeros + 1, 299) == 0);
    return 0;
}
