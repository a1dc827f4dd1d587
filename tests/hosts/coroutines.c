// Coroutines on one-page stacks may allocate, and may move from thread to thread.
// flags: -Wl,-z,now
#include "host.h"
#include <ucontext.h>

enum { COROUTINES = 50 };
static struct coroutine {
    ucontext_t own, caller;
    long steps;
} coroutines[COROUTINES];

static void step_forever(int index) {
    for (struct coroutine *self = &coroutines[index];; self->steps++) {
        churn(20);
        spin_ms(1);
        swapcontext(&self->own, &self->caller);
    }
}

static void *resume_half(void *odd) {
    for (int i = odd != NULL; i < COROUTINES; i += 2)
        swapcontext(&coroutines[i].caller, &coroutines[i].own);
    return NULL;
}

int main(void) {
    for (int i = 0; i < COROUTINES; i++) {
        getcontext(&coroutines[i].own);
        coroutines[i].own.uc_stack = (stack_t){.ss_sp = map_guarded(PAGE), .ss_size = PAGE};
        makecontext(&coroutines[i].own, (void (*)(void))step_forever, 1, i);
    }
    for (long round = 0; round < 4; round++) {
        pthread_t other = start(resume_half, (void *)(round % 2));
        resume_half((void *)(long)!(round % 2));
        join(other);
    }
    printf("steps %ld %ld\n", coroutines[0].steps, coroutines[COROUTINES - 1].steps);
    return 0;
}
