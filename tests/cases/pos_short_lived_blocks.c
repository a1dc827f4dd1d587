// expect: false-sharing new_request parsed checked
// A thousand objects from one site, each used for under a millisecond and never again.
#include "case.h"

enum { REQUESTS = 1000 };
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

    for (long i = 0, meetings = 0; i < REQUESTS; i++) {
        if (!checks)
            desk.current = new_request();
        meet(&meetings);
        struct request *request = desk.current;
        for (int k = 0; k < 60000; k++)
            ++*(checks ? &request->checked : &request->parsed);
        meet(&meetings);
    }
    return NULL;
}

int main(void) {
    return run_two(serve, serve);
}
