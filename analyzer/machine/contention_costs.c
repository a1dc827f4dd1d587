#include "analyzer/machine/contention_costs.h"

#include "common/recording/home.h"

#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

#define TRIALS 5
#define TRIAL_TIME (3 * MILLISECOND)
#define BATCH 2000
#define PICOSECONDS_PER_NANOSECOND 1000

/* The sanitizers' own work would be most of what is measured. */
#define MEASURED __attribute__((no_sanitize("address", "undefined"), noinline))

enum operation {
    OPERATION_IDLE,
    OPERATION_ATOMIC,
    OPERATION_PLAIN,
    OPERATION_ECHO,
    OPERATION_STOP
};

struct bench {
    alignas(LONGEST_LINE) volatile uint64_t words[2];
    alignas(LONGEST_LINE) _Atomic enum operation wanted;
    alignas(LONGEST_LINE) atomic_ulong partner_batches;
    int cpus[2];
    clockid_t partner_clock;
    struct costs_record *costs;
    bool measured;
};

MEASURED static void run_batch(volatile uint64_t *word, enum operation operation) {
    for (int i = 0; operation == OPERATION_ATOMIC && i < BATCH; i++)
        __atomic_fetch_add(word, 1, __ATOMIC_SEQ_CST);
    for (int i = 0; operation == OPERATION_PLAIN && i < BATCH; i++)
        *word += 1;
}

static void stay_on(int cpu) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET((size_t)cpu, &only);
    sched_setaffinity(0, sizeof only, &only);
}

MEASURED static void echo(struct bench *bench) {
    while (bench->wanted == OPERATION_ECHO) {
        if (bench->words[0] % 2)
            __atomic_fetch_add(&bench->words[0], 1, __ATOMIC_SEQ_CST);
    }
}

/* The partner answers each odd number with the next. Returns picoseconds for one way, or 0. */
MEASURED static uint64_t measure_handover(struct bench *bench) {
    enum { EXCHANGES = 500, MOST_SPINS = 1000000 };
    uint64_t least = UINT64_MAX;
    bench->wanted = OPERATION_ECHO;
    for (int trial = 0; trial < 4 * TRIALS; trial++) {
        uint64_t start = time_now();
        int spins = 0;
        for (int i = 0; i < EXCHANGES && spins < MOST_SPINS; i++) {
            __atomic_fetch_or(&bench->words[0], 1, __ATOMIC_SEQ_CST);
            while (bench->words[0] % 2 && spins < MOST_SPINS)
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
    for (enum operation operation; (operation = bench->wanted) != OPERATION_STOP;) {
        run_batch(&bench->words[1], operation);
        if (operation == OPERATION_ECHO)
            echo(bench);
        bench->partner_batches += operation != OPERATION_IDLE;
    }
    return NULL;
}

static int compare_costs(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Picoseconds an access, or 0. A trial counts only if the partner had a CPU. One of the two may get
 * the line far more often, so the cost is their mean. */
static uint64_t measure(struct bench *bench, enum operation operation, bool shared) {
    uint64_t costs[TRIALS];
    size_t count = 0;
    bench->wanted = shared ? operation : OPERATION_IDLE;
    for (int attempt = 0; attempt < 4 * TRIALS && count < TRIALS; attempt++) {
        uint64_t partner_start = bench->partner_batches, batches = 0;
        uint64_t partner_time = clock_read(bench->partner_clock);
        uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID), deadline = time_now() + TRIAL_TIME;
        for (; time_now() < deadline || !batches; batches++)
            run_batch(&bench->words[0], operation);
        uint64_t time = clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
        partner_time = shared ? clock_read(bench->partner_clock) - partner_time : 0;
        batches += shared ? bench->partner_batches - partner_start : 0;
        if (!shared || MIN(time, partner_time) * 4 >= TRIAL_TIME * 3)
            costs[count++] = (time + partner_time) * PICOSECONDS_PER_NANOSECOND / (batches * BATCH);
    }
    qsort(costs, count, sizeof *costs, compare_costs);
    return count ? costs[count / 2] : 0;
}

static void *lead(void *context) {
    struct bench *bench = context;
    stay_on(bench->cpus[0]);
    struct costs_record *costs = bench->costs;
    costs->atomic_alone = measure(bench, OPERATION_ATOMIC, false);
    costs->atomic_shared = measure(bench, OPERATION_ATOMIC, true);
    costs->plain_alone = measure(bench, OPERATION_PLAIN, false);
    costs->plain_shared = measure(bench, OPERATION_PLAIN, true);
    costs->handover = measure_handover(bench);
    bench->measured =
        costs->atomic_alone && costs->atomic_shared && costs->plain_alone && costs->plain_shared;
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
    struct bench bench = {.costs = &record.costs};
    pthread_t leader, partner;
    if (boot != boot_identity() || !choose_cpus(bench.cpus) ||
        pthread_create(&partner, NULL, disturb, &bench) != 0)
        return false;
    if (pthread_getcpuclockid(partner, &bench.partner_clock) == 0 &&
        pthread_create(&leader, NULL, lead, &bench) == 0)
        pthread_join(leader, NULL);
    bench.wanted = OPERATION_STOP;
    pthread_join(partner, NULL);
    char path[PATH_MAX];
    if (bench.measured && realpath(recording, path))
        recording_add_record(path, COSTS_FILE, &record);
    if (bench.measured)
        *costs = record.costs;
    return bench.measured;
}
