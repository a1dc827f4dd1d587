// Never run. Tests generate samples at its instructions and variables.
#include <stdalign.h>

struct meters {
    long requests;
    long replies;
};
alignas(64) struct meters meters;

void count_request(void) {
    __atomic_fetch_add(&meters.requests, 1, __ATOMIC_RELAXED);
}

long read_replies(void) {
    return meters.replies;
}

void set_replies(struct meters *some, long count) {
    some->replies = count;
}

int main(void) {
    return 0;
}
