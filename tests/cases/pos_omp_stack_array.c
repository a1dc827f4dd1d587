// expect: false-sharing found
// An array on the stack of a running thread, which is one of the two that write it.
#include "case.h"

#include <omp.h>

#ifdef FIXED
#define STRIDE 8
#else
#define STRIDE 1
#endif

int main(void) {
    alignas(64) long found[16] = {0};
#pragma omp parallel num_threads(2)
    {
        int slot = omp_get_thread_num() * STRIDE;
        for (long i = 0; i < 45000000; i++) {
#pragma omp atomic
            found[slot]++;
        }
    }
    return found[0] != found[STRIDE];
}
