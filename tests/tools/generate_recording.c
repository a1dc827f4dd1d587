/* generate_recording THREADS SAMPLES OUTPUT
 * Writes the recording of a program that never ran, through the collector's own streams. Its code
 * is this program's. Pairs of threads share a line of counters, and those lines are watched in
 * turn. The rest of the samples are spread over many instructions, call stacks and heap blocks. */
#include "tests/tools/rig.h"

#include <stdalign.h>
#include <stdatomic.h>

#define PERIOD (2500 * MICROSECOND)
#define SAMPLES_PER_FLUSH 60
#define PERIODS_PER_ROUND 10
#define HITS 12
#define HIT_INTERVAL (10 * MICROSECOND)
#define LOCATIONS 4096
#define STACKS 2048
#define BLOCKS_PER_THREAD 64
#define BLOCK_SIZE (16 * KIB)
#define HEAP_START UINT64_C(0x7e0000000000)
#define COUNTERS_OBJECT 1

extern const char _start[], etext[]; /* NOLINT(bugprone-reserved-identifier) */

static alignas(64) struct { atomic_long received, sent, unused[6]; } counters[MOST_THREADS / 2];

static __attribute__((noinline)) void count_one(atomic_long *counter) {
    ++*counter;
}

struct generator {
    struct rig *rig;
    unsigned threads;
    uint64_t counting, locations[LOCATIONS];
};

static uint64_t below(uint64_t limit) {
    return (uint64_t)random() % limit;
}

/* Low numbers come most often, as hot code and data do. */
static uint64_t skewed_below(uint64_t limit) {
    return below(1 + below(1 + below(limit)));
}

static void add_to_map(struct rig *rig, struct record record) {
    output_add(&rig->output, &rig->output.addresses, &record);
}

static void write_code(struct generator *generator) {
    struct rig *rig = generator->rig;
    generator->counting = address_map_location(&rig->map, (uintptr_t)count_one);
    for (unsigned i = 0; i < LOCATIONS; i++)
        generator->locations[i] = address_map_location(
            &rig->map, (uintptr_t)_start + below((uintptr_t)etext - (uintptr_t)_start));
    for (uint64_t id = 1; id <= STACKS; id++) {
        uint64_t frames[STACK_MAX_FRAMES], depth = 2 + below(STACK_MAX_FRAMES - 2);
        for (unsigned i = 0; i < depth; i++)
            frames[i] = generator->locations[skewed_below(LOCATIONS)];
        add_to_map(rig,
                   (struct record){RECORD_STACK, .stack = {id, {frames, depth * sizeof *frames}}});
    }
}

static void write_objects(const struct generator *generator) {
    add_to_map(generator->rig,
               (struct record){RECORD_OBJECT,
                               .object = {COUNTERS_OBJECT, OBJECT_MODULE, (uintptr_t)counters,
                                          sizeof counters, location_module(generator->counting)}});
    for (uint64_t block = 0; block < (uint64_t)generator->threads * BLOCKS_PER_THREAD; block++)
        add_to_map(
            generator->rig,
            (struct record){RECORD_OBJECT, .object = {COUNTERS_OBJECT + 1 + block, OBJECT_HEAP,
                                                      HEAP_START + block * BLOCK_SIZE, BLOCK_SIZE,
                                                      1 + below(STACKS)}});
}

static void set_counting(const struct generator *generator, unsigned thread,
                         struct sample_record *sample) {
    sample->location = sample->instruction = generator->counting;
    sample->callers = 1 + thread % 2;
    sample->flags = ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC | ACCESS_NEAR_ATOMIC;
    sample->address =
        (uintptr_t)(thread % 2 ? &counters[thread / 2].sent : &counters[thread / 2].received);
    sample->size = WORD_SIZE;
    sample->object = COUNTERS_OBJECT;
}

static void add_to_thread(struct rig *rig, unsigned thread, struct record record) {
    roster_add_record(&rig->roster, &rig->roster.tracees[thread], &record);
}

static void write_round(const struct generator *generator, unsigned pair, uint64_t round,
                        uint64_t time) {
    for (unsigned thread = 2 * pair; thread < 2 * pair + 2; thread++) {
        for (unsigned i = 1; i <= HITS; i++) {
            struct sample_record hit = {.time = time + i * HIT_INTERVAL + below(MICROSECOND),
                                        .origin = ORIGIN_WATCH,
                                        .cpu = thread};
            set_counting(generator, thread, &hit);
            hit.word = hit.address;
            add_to_thread(generator->rig, thread, (struct record){RECORD_SAMPLE, .sample = hit});
        }
        add_to_thread(generator->rig, thread,
                      (struct record){RECORD_WATCH, .watch = {.time = time,
                                                              .duration = PERIOD / 2,
                                                              .round = round,
                                                              .line = (uintptr_t)&counters[pair],
                                                              .words = 3,
                                                              .hit_limit = HITS}});
    }
}

static struct sample_record make_sample(const struct generator *generator, unsigned thread,
                                        uint64_t time) {
    uint64_t place = skewed_below(LOCATIONS), percent = below(100);
    struct sample_record sample = {.time = time,
                                   .cpu = thread,
                                   .weight = PERIOD,
                                   .location = generator->locations[place],
                                   .callers = 1 + (place + below(2)) % STACKS};
    if (percent < 20) {
        set_counting(generator, thread, &sample);
    } else if (percent < 70) {
        uint64_t block = (uint64_t)thread * BLOCKS_PER_THREAD + skewed_below(BLOCKS_PER_THREAD);
        sample.instruction = sample.location;
        sample.flags = place % 4 ? ACCESS_READ : ACCESS_WRITE;
        sample.address =
            HEAP_START + block * BLOCK_SIZE + below(BLOCK_SIZE / WORD_SIZE) * WORD_SIZE;
        sample.size = WORD_SIZE;
        sample.object = COUNTERS_OBJECT + 1 + block;
    }
    return sample;
}

int main(int count, char **arguments) {
    require(count == 4, "run without THREADS SAMPLES OUTPUT");
    static struct generator generator;
    unsigned threads = generator.threads = (unsigned)strtoul(arguments[1], NULL, 10);
    require(threads && threads % 2 == 0 && threads < MOST_THREADS,
            "make pairs of that many threads");
    uint64_t samples = strtoull(arguments[2], NULL, 10);
    struct rig *rig = generator.rig = rig_new(arguments[3], "generated", SOURCE_CLOCK);
    count_one(&counters[0].received);
    write_code(&generator);
    write_objects(&generator);
    for (unsigned thread = 0; thread < threads; thread++)
        rig_tracee(rig, (pid_t)(FIRST_GENERATED_TID + thread))->sampled = true;

    uint64_t start = time_now();
    for (uint64_t i = 0; i < samples; i++) {
        unsigned thread = (unsigned)(i % threads);
        uint64_t time = start + i * PERIOD / threads + below(20 * MICROSECOND);
        add_to_thread(
            rig, thread,
            (struct record){RECORD_SAMPLE, .sample = make_sample(&generator, thread, time)});
        uint64_t periods = i / threads, round = periods / PERIODS_PER_ROUND;
        if (periods % PERIODS_PER_ROUND == 0 && thread == (2 * round + 1) % threads)
            write_round(&generator, thread / 2, round + 1, time + 20 * MICROSECOND);
        if ((i + 1) % ((uint64_t)SAMPLES_PER_FLUSH * threads) == 0)
            roster_flush(&rig->roster);
    }
    rig_finish(rig);
    return 0;
}
