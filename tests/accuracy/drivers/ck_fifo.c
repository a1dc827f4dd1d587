// A producer hands jobs to a consumer through a linked queue, and reuses its entries.
#include <ck_fifo.h>
#include <pthread.h>
#include <sched.h>

enum { ENTRIES = 4096, JOBS = 50000000 };

// Aligned, so that the linker's choice of neighbours decides nothing.
static ck_fifo_spsc_t fifo CK_CC_CACHELINE;
static ck_fifo_spsc_entry_t entries[ENTRIES] CK_CC_CACHELINE;
static char jobs[ENTRIES];

static void *produce(void *unused) {
    for (long job = 1; job <= JOBS; job++) {
        ck_fifo_spsc_entry_t *entry = job < ENTRIES ? &entries[job] : NULL;
        while (!entry && !(entry = ck_fifo_spsc_recycle(&fifo)))
            sched_yield();
        ck_fifo_spsc_enqueue(&fifo, entry, &jobs[job % ENTRIES]);
    }
    return unused;
}

static long consume(void) {
    long out_of_order = 0;
    for (long job = 1; job <= JOBS; job++) {
        void *taken;
        while (!ck_fifo_spsc_dequeue(&fifo, &taken))
            sched_yield();
        out_of_order += taken != &jobs[job % ENTRIES];
    }
    return out_of_order;
}

int main(void) {
    ck_fifo_spsc_init(&fifo, &entries[0]);
    pthread_t producer;
    if (pthread_create(&producer, NULL, produce, NULL))
        return 1;
    long out_of_order = consume();
    pthread_join(producer, NULL);
    return out_of_order != 0;
}
