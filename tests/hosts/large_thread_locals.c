// Every thread's stack must hold the thread-local data, however large that is.
#include "host.h"

static __thread char scratch[16 << 20];

int main(void) {
    pthread_attr_t attributes;
    pthread_t other;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 * sizeof scratch);
    CHECK(pthread_create(&other, &attributes, burner, keep(scratch)) == 0);
    join(other);
    puts("joined");
    return 0;
}
