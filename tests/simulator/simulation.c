#include "tests/simulator/simulation.h"

#include "tests/simulator/collector.h"
#include "tests/simulator/random.h"

#include <stdio.h>

#define LEAST_SLICES 20

/* Fewer than the CPUs, as many, a few times more, and now and then a crowd. */
static unsigned draw_threads(GRand *random, unsigned cpus) {
    double kind = g_rand_double(random);
    double threads = kind < 0.25  ? random_scale(random, 2, cpus + 1)
                     : kind < 0.6 ? cpus
                     : kind < 0.9 ? cpus * random_scale(random, 1.5, 8)
                                  : random_scale(random, 4 * cpus, MOST_PROGRAM_THREADS);
    return (unsigned)CLAMP(threads, 2, MOST_PROGRAM_THREADS);
}

static struct program *build(struct trial trial, guint32 seed, bool padded) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    unsigned threads = draw_threads(random, trial.cpus);
    return trial.scenario->build(
        (struct recipe){random, trial.cpus, trial.threads ? trial.threads : threads, padded});
}

static uint64_t draw_duration(GRand *random, const struct hardware *hardware,
                              const struct program *program) {
    double turn = hardware->slice * (program->thread_count + hardware->hogs) / hardware->cpus;
    return (uint64_t)fmax(g_rand_double_range(random, 2, 3) * SECOND, LEAST_SLICES * turn);
}

static void print_setting(const struct hardware *hardware, const struct program *program,
                          uint64_t duration) {
    printf("%u threads and %u hogs on %u CPUs for %.1f s. Slice %.1f ms, transfer %.0f ns, "
           "trap %.1f us, call %.0f us\n",
           program->thread_count, hardware->hogs, hardware->cpus, (double)duration / SECOND,
           hardware->slice / MILLISECOND, hardware->transfer_time,
           hardware->trap_times[0] / MICROSECOND, hardware->call_time / MICROSECOND);
    if (program->turns.threads)
        printf("%u threads take turns of %.0f us at %u buffers of %lu bytes\n",
               program->turns.threads, program->turns.length / MICROSECOND, program->turns.buffers,
               program->turns.buffer_size);
    if (program->phase_end < 1)
        printf("The phase lasts from %.0f to %.0f ms\n",
               program->phase_start * (double)duration / MILLISECOND,
               program->phase_end * (double)duration / MILLISECOND);
    const struct loop *loop = &program->threads[0].loops[LOOP_MAIN];
    printf("Thread 1 has %.0f ns of work a pass\n", loop->work);
    for (const struct loop_access *access = loop->accesses;
         access < loop->accesses + loop->access_count; access++)
        printf("  and %u bytes at %#lx, with flags %#x, in %u elements\n", access->size,
               access->address, access->flags, access->elements);
}

struct result simulate(struct trial trial) {
    guint32 seeds[] = {trial.seed, trial.cpus, g_str_hash(trial.scenario->name)};
    g_autoptr(GRand) random = g_rand_new_with_seed_array(seeds, COUNT_OF(seeds));
    struct hardware hardware = hardware_draw(random, trial.cpus);
    guint32 program_seed = g_rand_int(random);
    struct program *program = build(trial, program_seed, trial.scenario->padded);
    struct program *padded = trial.scenario->has_bug ? build(trial, program_seed, true) : NULL;
    uint64_t duration = draw_duration(random, &hardware, program);
    if (trial.verbose)
        print_setting(&hardware, program, duration);

    struct machine *machine = machine_new(&hardware, program, padded, duration, random);
    struct recording *recording = recording_new();
    struct status_record status =
        collector_record(machine, duration, recording, trial.all_rings, trial.verbose);
    double own_time = (double)(status.cpu_time - machine->agent_time);
    struct result result = {
        .threads = program->thread_count,
        .cost = machine->saved_time / own_time,
        .cost_on_enough_cpus =
            padded ? coherence_cost_on_enough_cpus(program, padded, hardware.transfer_time) : 0,
        .overhead = (double)(machine->agent_time + status.collector_time) / own_time,
        .verdict =
            recording_judge(recording, block_start(BLOCK_PLANTED), BLOCK_SIZE, trial.verbose)};
    result.costly = fmax(result.cost, result.cost_on_enough_cpus) >= COSTLY_SHARE;
    result.false_alarm = result.verdict.found_elsewhere || (result.verdict.found && !padded);
    machine_free(machine);
    program_free(program);
    program_free(padded);
    return result;
}
