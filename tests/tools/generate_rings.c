/* generate_rings THREADS SAMPLES FREQUENCY OUTPUT
 * Prints the collector's CPU time for each sample, in nanoseconds. It takes some real clock samples
 * of itself, and fills the rings of threads that do not exist with copies, each thread's pointing
 * at data of its own. The rings are drained and the streams flushed at the collector's intervals,
 * in simulated time. */
#include "tests/tools/rig.h"

#define TICK (20 * MILLISECOND)
#define TICKS_PER_FLUSH 8
#define MOST_MODELS 512
#define TABLE_WORDS 2048
#define TIME_WORD 3 /* after the header, the identifier and the instruction pointer */

static uint64_t tables[MOST_THREADS][TABLE_WORDS];

static struct model {
    size_t size;
    uint64_t words[(SAMPLE_HEAD_SIZE + SAMPLED_STACK_SIZE) / WORD_SIZE];
} models[MOST_MODELS];

static int compare_words(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static void keep_busy(uint64_t *table) {
    for (unsigned i = 0; i < TABLE_WORDS; i++)
        table[i] += (uint64_t)random();
    qsort(table, TABLE_WORDS, sizeof *table, compare_words);
}

static void take_models(void) {
    static struct plan plan;
    static struct ring ring;
    static struct raw_sample raw;
    plan_add_clock(&plan, NO_LEADER, SAMPLED_STACK_SIZE);
    plan.events[0].attributes.sample_period = 200 * MICROSECOND;
    int event = event_open(&plan.events[0].attributes, 0, -1);
    require(event >= 0 && ring_map(&ring, event) == 0 && event_start(event, 0), "sample itself");
    uint64_t lost = 0;
    for (struct model *model = models; model < models + MOST_MODELS;) {
        if (!ring_take(&ring, &raw, &lost)) {
            keep_busy(tables[0]);
            continue;
        }
        struct perf_event_header header;
        memcpy(&header, raw.record, sizeof header);
        require(header.size <= sizeof model->words, "hold a sample");
        memcpy(model->words, raw.record, header.size);
        model++->size = header.size;
    }
    ring_unmap(&ring);
    close(event);
}

static void write_sample(struct tracee *tracee, unsigned thread, uint64_t time) {
    struct model sample = models[random() % MOST_MODELS];
    for (size_t i = 0; i < sample.size / WORD_SIZE; i++) {
        if (sample.words[i] - (uintptr_t)tables[0] <= sizeof tables[0])
            sample.words[i] += thread * sizeof tables[0];
    }
    sample.words[TIME_WORD] = time;
    rig_write(&tracee->tap.ring, sample.words, sample.size);
}

/* Returns the CPU time that it took. */
static uint64_t collect(struct rig *rig, bool flush) {
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    address_map_tick(&rig->map);
    for (unsigned slot = 0; slot < rig->roster.end; slot++)
        rig_drain(rig, &rig->roster.tracees[slot]);
    if (flush)
        roster_flush(&rig->roster);
    return clock_read(CLOCK_THREAD_CPUTIME_ID) - before;
}

int main(int count, char **arguments) {
    require(count == 5, "run without THREADS SAMPLES FREQUENCY OUTPUT");
    unsigned threads = (unsigned)strtoul(arguments[1], NULL, 10);
    uint64_t samples = strtoull(arguments[2], NULL, 10),
             frequency = strtoull(arguments[3], NULL, 10);
    require(threads && threads < MOST_THREADS && samples && frequency &&
                frequency * TICK / SECOND < RING_SAMPLES,
            "use those numbers");
    struct rig *rig = rig_new(arguments[4], "generated", SOURCE_CLOCK);
    take_models();
    uint64_t period = SECOND / frequency;
    for (unsigned thread = 0; thread < threads; thread++)
        rig_tracee(rig, (pid_t)(FIRST_GENERATED_TID + thread))->tap.ring.period = period;

    uint64_t start = time_now(), elapsed = 0, written = 0, spent = 0;
    for (uint64_t tick = 1; written < samples; tick++) {
        for (; elapsed < tick * TICK; elapsed += period, written += threads) {
            for (unsigned thread = 0; thread < threads; thread++)
                write_sample(&rig->roster.tracees[thread], thread,
                             start + elapsed + (uint64_t)random() % (20 * MICROSECOND));
        }
        spent += collect(rig, tick % TICKS_PER_FLUSH == 0);
    }
    rig_finish(rig);
    require(!rig->subject.totals.lost_samples, "keep every sample");
    printf("%lu\n", spent / written);
    return 0;
}
