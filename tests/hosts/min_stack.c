// PTHREAD_STACK_MIN threads must start, keep their stack size, and have room to allocate and be
// sampled.
#include "host.h"
#include <limits.h>

static void *use_a_third_of_the_stack(void *arg) {
    char frame[5 * 1024];
    memset(keep(frame), 7, sizeof frame);
    burn_ms(BURN_MS);
    free(keep(malloc(8 << 20)));
    CHECK(((char *)keep(frame))[0] == 7);

    pthread_attr_t attr;
    CHECK(pthread_getattr_np(pthread_self(), &attr) == 0);
    pthread_attr_getstacksize(&attr, arg);
    pthread_attr_destroy(&attr);
    return NULL;
}

int main(void) {
    pthread_t threads[2];
    pthread_attr_t attrs[2];
    size_t sizes[2], least = PTHREAD_STACK_MIN;
    burn_ms(1); /* lazy symbol binding needs stack too: get it done here */
    pthread_attr_init(&attrs[0]);
    pthread_attr_init(&attrs[1]);
    CHECK(pthread_attr_setstacksize(&attrs[0], least) == 0);
    CHECK(pthread_attr_setstack(&attrs[1], map_guarded(least), least) == 0);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], &attrs[i], use_a_third_of_the_stack, &sizes[i]) == 0);
    for (int i = 0; i < 2; i++) {
        join(threads[i]);
        printf("thread %d has the size it asked for: %d\n", i, sizes[i] == least);
    }
    return 0;
}
