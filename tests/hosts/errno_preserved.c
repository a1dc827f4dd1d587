// errno and a pending dlerror() must survive start-up, allocation, thread creation and sampling.
#include "host.h"
#include <dlfcn.h>

#define ERRNO (*(volatile int *)&errno)
#define CLOBBERS(statement)                                                                        \
    ({                                                                                             \
        ERRNO = EDOM;                                                                              \
        statement;                                                                                 \
        ERRNO != EDOM;                                                                             \
    })

static void *exercise(void *arg) {
    int at_entry = ERRNO, clobbered = 0;
    CHECK(dlopen("/no/such/library.so", RTLD_NOW) == NULL);
    for (int i = 0; i < BURN_MS; i++) {
        void *p;
        clobbered += CLOBBERS(p = keep(malloc(i % 10 ? 100 : 4 << 20)));
        clobbered += CLOBBERS(p = keep(realloc(p, 5000)));
        clobbered += CLOBBERS(free(p));
        clobbered += CLOBBERS(free(keep(calloc(7, 9))));
        clobbered += CLOBBERS(free(keep(aligned_alloc(64, 128))));
        clobbered += CLOBBERS(burn_ms(1));
    }
    CHECK(keep(malloc(PTRDIFF_MAX)) == NULL && ERRNO == ENOMEM);
    printf("%s: errno at entry %d, clobbered %d, dlerror kept %d\n", (char *)arg, at_entry,
           clobbered, dlerror() != NULL);
    return NULL;
}

int main(void) {
    pthread_t other;
    exercise("main");
    int by_create = CLOBBERS(other = start(exercise, "thread"));
    int by_join = CLOBBERS(join(other));
    printf("clobbered by create %d, by join %d\n", by_create, by_join);
    return 0;
}
