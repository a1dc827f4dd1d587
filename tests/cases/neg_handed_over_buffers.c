// expect: none
// Messages are copied into two buffers in turn, and copied out by the other thread.
#include "case.h"

enum { MESSAGES = 5000000 };
static struct {
    alignas(64) atomic_int full;
    alignas(64) char text[200];
} boxes[2];
static volatile size_t length = sizeof boxes[0].text;

static void *relay(void *receives) {
    char own[sizeof boxes[0].text] = "message";
    for (long i = 0; i < MESSAGES; i++) {
        while (atomic_load(&boxes[i % 2].full) != (receives != NULL))
            continue;
        memcpy(receives ? own : boxes[i % 2].text, receives ? boxes[i % 2].text : own, length);
        atomic_store(&boxes[i % 2].full, !receives);
    }
    return NULL;
}

int main(void) {
    return run_two(relay, relay);
}
