// Two real-time threads, each pinned to a CPU, count side by side for a second.
#include "../cases/case.h"

#include <sched.h>

static alignas(64) atomic_long polls[2];
static cpu_set_t allowed;

static void pin_to(long index) {
    cpu_set_t one;
    CPU_ZERO(&one);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && index-- == 0)
            CPU_SET(cpu, &one);
    }
    if (sched_setaffinity(0, sizeof one, &one) != 0)
        abort();
}

static void *poll_for_a_while(void *id) {
    pin_to((long)id);
    for (long end = now_us() + 1000000; now_us() < end;)
        for (int i = 0; i < 1000; i++)
            polls[(long)id]++;
    return NULL;
}

int main(void) {
    pthread_t other;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    pin_to(0);
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){10}) != 0)
        return 2;
    if (pthread_create(&other, NULL, poll_for_a_while, (void *)1) != 0)
        return 1;
    sched_yield(); // lets it move to its own CPU
    poll_for_a_while(NULL);
    return pthread_join(other, NULL);
}
