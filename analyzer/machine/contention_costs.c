#include "analyzer/machine/contention_costs.h"

#include "common/recording/home.h"
#include "common/system/median.h"

#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

#define TRIALS 7
#define TRIAL_TIME (1 * MILLISECOND)
#define BATCH 1000
#define PICOSECONDS_PER_NANOSECOND 1000
#define LINE_BITS 8
/* The sanitizers' own work would be most of what is measured. */
#define MEASURED __attribute__((no_sanitize("address", "undefined"), noinline))

/* Beyond enum pattern. */
enum { ORDER_WAIT = PATTERN_COUNT, ORDER_ECHO, ORDER_STOP };

/* The leader uses the first word. The partner uses one beside it, or one in the other half. */
struct slot {
    alignas(LONGEST_LINE) volatile uint64_t words[2 * MOST_WORDS];
};

struct bench {
    struct slot slots[1 << LINE_BITS];
    alignas(LONGEST_LINE) atomic_int order;
    atomic_uint partner_word;
    alignas(LONGEST_LINE) atomic_ulong partner_batches;
    int cpus[2];
    clockid_t partner_clock;
    struct costs_record *costs;
};

#define ADD_ONE(word) __atomic_fetch_add(&(word), 1, __ATOMIC_SEQ_CST)
#define EXCHANGE(word) __atomic_exchange_n(&(word), 1, __ATOMIC_SEQ_CST)
/* Programs compute between their accesses. Without that, a step alone costs next to nothing. */
#define REPEAT(wanted, step)                                                                       \
    for (int i = 0; pattern == (wanted) && i < BATCH;                                              \
         i++, random = random * 6364136223846793005U + 1)                                          \
    (void)(step)
#define ANY_LINE slots[random >> (64 - LINE_BITS)].words[word]

/* Returns the next `random`. */
MEASURED static uint64_t run_batch(struct slot *slots, unsigned word, int pattern,
                                   uint64_t random) {
    volatile uint64_t *first = &slots[0].words[word], *second = &slots[1].words[word];
    REPEAT(PATTERN_ATOMIC, ADD_ONE(*first));
    REPEAT(PATTERN_ATOMIC_TWO_LINES, (ADD_ONE(*first), ADD_ONE(*second)));
    REPEAT(PATTERN_ATOMIC_SCATTERED, ADD_ONE(ANY_LINE));
    REPEAT(PATTERN_PLAIN, *first += random);
    REPEAT(PATTERN_PLAIN_TWO_LINES, (*first += random, *second += random));
    REPEAT(PATTERN_PLAIN_SCATTERED, ANY_LINE += 1);
    REPEAT(PATTERN_FLAG, (EXCHANGE(*first), *first = 0));
    REPEAT(PATTERN_LOCK, (random += first[1], EXCHANGE(*first), first[1] += 1));
    REPEAT(PATTERN_LOAD, random += *first);
    return random;
}

static void stay_on(int cpu) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET((size_t)cpu, &only);
    sched_setaffinity(0, sizeof only, &only);
}

MEASURED static void echo(struct bench *bench) {
    volatile uint64_t *word = bench->slots[0].words;
    while (bench->order == ORDER_ECHO) {
        if (*word % 2)
            ADD_ONE(*word);
    }
}

/* The partner answers each odd number with the next. Returns picoseconds for one way, or 0. */
MEASURED static uint64_t measure_handover(struct bench *bench) {
    enum { EXCHANGES = 500, MOST_SPINS = 1000000 };
    volatile uint64_t *word = bench->slots[0].words;
    uint64_t least = UINT64_MAX;
    bench->order = ORDER_ECHO;
    for (int trial = 0; trial < 3 * TRIALS; trial++) {
        uint64_t start = time_now();
        int spins = 0;
        for (int i = 0; i < EXCHANGES && spins < MOST_SPINS; i++) {
            __atomic_fetch_or(word, 1, __ATOMIC_SEQ_CST);
            while (*word % 2 && spins < MOST_SPINS)
                spins++;
        }
        uint64_t time = time_now() - start;
        least = spins < MOST_SPINS ? MIN(least, time) : least;
    }
    return least == UINT64_MAX ? 0 : least * PICOSECONDS_PER_NANOSECOND / EXCHANGES / 2;
}

static void *disturb(void *context) {
    struct bench *bench = context;
    stay_on(bench->cpus[1]);
    uint64_t random = 1;
    for (int order; (order = bench->order) != ORDER_STOP;) {
        if (order == ORDER_ECHO)
            echo(bench);
        random = run_batch(bench->slots, bench->partner_word, order, random);
        bench->partner_batches += order < PATTERN_COUNT;
    }
    return NULL;
}

/* Picoseconds a step, or 0 if the partner had no CPU. One of the two may get the line far more
 * often, so where both do the same, the cost is their mean. */
static uint64_t measure(struct bench *bench, enum pattern pattern, bool shared) {
    bool alike = pattern != PATTERN_LOAD;
    bench->partner_word = shared ? 2 : MOST_WORDS;
    bench->order = alike ? (int)pattern : PATTERN_ATOMIC;
    uint64_t random = run_batch(bench->slots, 0, (int)pattern, 2);
    uint64_t partner_start = bench->partner_batches, batches = 0;
    uint64_t partner_time = clock_read(bench->partner_clock);
    uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
    uint64_t length = shared ? TRIAL_TIME : TRIAL_TIME / 4, deadline = time_now() + length;
    for (; time_now() < deadline || !batches; batches++)
        random = run_batch(bench->slots, 0, (int)pattern, random);
    uint64_t time = clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
    partner_time = clock_read(bench->partner_clock) - partner_time;
    if (MIN(time, partner_time) * 4 < length * 3)
        return 0;
    batches += alike ? bench->partner_batches - partner_start : 0;
    return (time + (alike ? partner_time : 0)) * PICOSECONDS_PER_NANOSECOND / (batches * BATCH);
}

/* The patterns take turns, so that a disturbance spoils one trial of each and not all of one. */
static void *lead(void *context) {
    struct bench *bench = context;
    stay_on(bench->cpus[0]);
    uint64_t alone[PATTERN_COUNT][TRIALS], shared[PATTERN_COUNT][TRIALS];
    size_t counts[PATTERN_COUNT] = {0};
    for (int attempt = 0; attempt < 3 * TRIALS; attempt++) {
        for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
            size_t trial = counts[pattern];
            counts[pattern] += trial < TRIALS &&
                               (shared[pattern][trial] = measure(bench, pattern, true)) &&
                               (alone[pattern][trial] = measure(bench, pattern, false));
        }
    }
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        if (!counts[pattern])
            return NULL;
        bench->costs->patterns[pattern] = (struct pattern_cost){
            median(alone[pattern], counts[pattern]), median(shared[pattern], counts[pattern])};
    }
    bench->costs->handover = measure_handover(bench);
    return NULL;
}

/* The first CPU and the fourth, which are not two threads of one core in either usual numbering. */
static bool choose_cpus(int cpus[2]) {
    cpu_set_t allowed;
    int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
    for (int cpu = 0, rank = 0; cpu < CPU_SETSIZE && count > 1; cpu++) {
        if (CPU_ISSET((size_t)cpu, &allowed) && (rank++ == 0 || rank == MIN(count, 4)))
            cpus[rank > 1] = cpu;
    }
    return count > 1;
}

bool costs_measure_for(const char *recording, uint64_t boot, struct costs_record *costs) {
    struct record record = {.type = RECORD_COSTS};
    struct bench bench = {.order = ORDER_WAIT, .costs = &record.costs};
    pthread_t leader, partner;
    if (boot != boot_identity() || !choose_cpus(bench.cpus) ||
        pthread_create(&partner, NULL, disturb, &bench) != 0)
        return false;
    if (pthread_getcpuclockid(partner, &bench.partner_clock) == 0 &&
        pthread_create(&leader, NULL, lead, &bench) == 0)
        pthread_join(leader, NULL);
    bench.order = ORDER_STOP;
    pthread_join(partner, NULL);
    if (!record.costs.handover)
        return false;
    char path[PATH_MAX];
    if (realpath(recording, path))
        recording_add_record(path, COSTS_FILE, &record);
    *costs = record.costs;
    return true;
}
