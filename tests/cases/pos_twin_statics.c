// expect: false-sharing calls
// Two functions each have a static variable of the same name.
#include "case.h"

static void *encode(void *unused) {
    OWN_LINE static atomic_int calls;
    while (calls++ < 40000000)
        continue;
    return unused;
}

static void *decode(void *unused) {
    OWN_LINE static atomic_int calls;
    while (calls++ < 40000000)
        continue;
    return unused;
}

int main(void) {
    return run_two(encode, decode);
}
