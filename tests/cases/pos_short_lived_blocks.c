// expect: false-sharing new_request
// Thousands of short-lived heap objects from one site, each filled in by both threads at once.
#include "case.h"

enum { REQUESTS = 6000, KEPT = 50 };
struct request {
    alignas(64) atomic_long parsed;
    OWN_LINE atomic_long checked;
};
static struct {
    alignas(64) struct request *_Atomic current;
    alignas(64) atomic_long arrivals;
} desk;

__attribute__((noinline)) static struct request *new_request(void) {
    struct request *request = aligned_alloc(64, sizeof *request);
    if (!request)
        abort();
    request->parsed = request->checked = 0;
    return request;
}

static void meet(long *meetings) {
    *meetings += 2;
    desk.arrivals++;
    while (desk.arrivals < *meetings)
        continue;
}

static void *serve(void *checks) {
    struct request *recent[KEPT] = {0};
    for (long i = 0, meetings = 0; i < REQUESTS; i++) {
        if (!checks) {
            free(recent[i % KEPT]);
            desk.current = recent[i % KEPT] = new_request();
        }
        meet(&meetings);
        struct request *request = desk.current;
        for (int k = 0; k < 8000; k++)
            ++*(checks ? &request->checked : &request->parsed);
        meet(&meetings);
    }
    return NULL;
}

int main(void) {
    return run_two(serve, serve);
}
